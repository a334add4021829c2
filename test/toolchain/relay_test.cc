#include "coordinator/relay.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint64_t kJob = 7;

// Askers are numbered from 1, and helpers from 10.
class Relaying : public testing::Test {
 protected:
  void Join(Relay::Worker worker, size_t slots = 0, uint64_t job = kJob) {
    pb::Answer answer;
    answer.set_job(job);
    answer.set_compiles(slots > 0);
    answer.set_outsources(slots == 0);
    relay_.Answered(worker, slots, answer);
  }

  void Tell(Relay::Worker worker, pb::Relayed::Kind kind, uint64_t ticket, const char* payload) {
    pb::Relayed message;
    message.set_kind(kind);
    message.set_job(kJob);
    message.set_ticket(ticket);
    message.set_payload(payload);
    relay_.Receive(worker, message);
  }

  std::vector<std::string> Sent() {
    std::vector<std::string> lines;
    for (const auto& [worker, message] : std::exchange(sent_, {})) {
      const pb::Relayed& relayed = message.relayed();
      lines.push_back(message.has_remote_slots()
                          ? fmt::format("{} has {}", worker, message.remote_slots().slots())
                          : fmt::format("{} {} #{} {}", worker,
                                        pb::Relayed::Kind_Name(relayed.kind()), relayed.ticket(),
                                        relayed.payload()));
    }
    return lines;
  }

  std::vector<std::string> Shares(Relay::Worker idle = 0) {
    relay_.Share([&](const Relay::Asker& asker) { return asker.first != idle; },
                 [&](Relay::Worker helper) { return helper != idle; });
    return Sent();
  }

  std::deque<std::pair<Relay::Worker, pb::ToWorker>> sent_;
  Relay relay_{[this](Relay::Worker worker) -> pb::ToWorker& {
    return sent_.emplace_back(worker, pb::ToWorker()).second;
  }};
};

TEST_F(Relaying, SharesSlotsEvenlyAmongAskersThatHoldWork) {
  Join(1);
  Join(2);
  EXPECT_THAT(Shares(), IsEmpty());
  Join(10, 3);
  Join(11, 1);
  EXPECT_THAT(Shares(), ElementsAre("1 has 2", "2 has 2"));
  EXPECT_THAT(Shares(), IsEmpty());
  EXPECT_THAT(Shares(/*idle=*/2), ElementsAre("1 has 4", "2 has 0"));
  EXPECT_THAT(Shares(/*idle=*/10), ElementsAre("1 has 1"));
}

TEST_F(Relaying, GivesAHelperNoMoreThanItsSlotsAndRepliesOnce) {
  Join(1);
  Join(10, 1);
  Tell(1, pb::Relayed::REQUEST, 50, "a");
  Tell(1, pb::Relayed::REQUEST, 51, "b");
  EXPECT_THAT(Sent(), ElementsAre("10 REQUEST #1 a", "1 RETURNED #51 "));
  Tell(10, pb::Relayed::DONE, 1, "code");
  Tell(10, pb::Relayed::DONE, 1, "again");
  Tell(1, pb::Relayed::REQUEST, 52, "b");
  EXPECT_THAT(Sent(), ElementsAre("1 DONE #50 code", "10 REQUEST #2 b"));
}

TEST_F(Relaying, ALostHelperReturnsWhatItHeld) {
  Join(1);
  Join(10, 2);
  EXPECT_THAT(Shares(), ElementsAre("1 has 2"));
  Tell(1, pb::Relayed::REQUEST, 50, "a");
  relay_.Lost(10);
  EXPECT_THAT(Shares(), ElementsAre("10 REQUEST #1 a", "1 RETURNED #50 ", "1 has 0"));
}

TEST_F(Relaying, AHelperWithOtherToolsStillServesThoseItMatches) {
  Join(1);
  Join(2);
  Join(10, 2);
  Tell(1, pb::Relayed::REQUEST, 50, "a");
  Tell(10, pb::Relayed::UNFIT, 1, "why");
  Tell(1, pb::Relayed::REQUEST, 51, "b");
  EXPECT_THAT(Shares(),
              ElementsAre("10 REQUEST #1 a", "1 UNFIT #50 why", "1 RETURNED #51 ", "2 has 2"));
}

TEST_F(Relaying, NothingPassesBetweenJobsOrFromAWorkerThatWasNotAsked) {
  Join(1);
  Join(11, 4, kJob + 1);
  Tell(1, pb::Relayed::REQUEST, 50, "a");
  EXPECT_THAT(Shares(), ElementsAre("1 RETURNED #50 "));
  Join(10, 2);
  Tell(1, pb::Relayed::REQUEST, 51, "a");
  Tell(2, pb::Relayed::REQUEST, 1, "not of this job");
  Tell(11, pb::Relayed::DONE, 1, "not its request");
  relay_.Ended(kJob);
  Tell(10, pb::Relayed::DONE, 1, "late");
  EXPECT_THAT(Sent(), ElementsAre("10 REQUEST #1 a"));
}

}  // namespace
}  // namespace winnow
