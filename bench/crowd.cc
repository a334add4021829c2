// Submits one large tune and poses as many workers, each with a connection of its own, that invent
// its results. Ten times a second it prints how many are working and how many results have been
// acknowledged. many_workers.py runs it.
#include <grpcpp/client_context.h>
#include <semaphore.h>

#include <atomic>
#include <deque>
#include <thread>

#include "core/split_mix.h"
#include "core/units.h"
#include "os/random.h"
#include "proto/rpc/access_file.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/service.grpc.pb.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

// Between any two results of a weekly run: 5 million in ten minutes.
constexpr Duration kWeeklyPace = 120us;

struct Crowd {
  const int size;
  std::atomic<int> working = 0;  // Have had a lease or a receipt on their present connection.
  // Each candidate counts once: after a restart, two workers may be dealt the same.
  std::vector<std::atomic<bool>> counted;
  std::atomic<uint64_t> acknowledged = 0;
  // A worker's side of a handshake costs more than the coordinator's, and here they share cores.
  // The standard semaphore wakes every waiter at each release.
  sem_t handshakes{};
};

// Like a real worker it holds a second lease while it works on the first, reports each candidate in
// an entry of its own, and after a lost connection sends again what was not acknowledged.
class Poser {
 public:
  Poser(const Endpoint& endpoint, std::string name, Duration pace, Crowd& crowd)
      : channel_(OpenChannel(endpoint)), name_(std::move(name)), pace_(pace), crowd_(crowd) {}

  [[noreturn]] void Run() {
    while (true) {
      sem_wait(&crowd_.handshakes);
      while (!channel_->WaitForConnected(std::chrono::system_clock::now() + 1s)) {
      }
      sem_post(&crowd_.handshakes);
      Converse();
    }
  }

 private:
  using Stream = grpc::ClientReaderWriter<pb::FromWorker, pb::ToWorker>;

  void Converse() {
    grpc::ClientContext context;
    const std::unique_ptr<Stream> stream = pb::Coordinator::NewStub(channel_)->Work(&context);
    pb::FromWorker greeting;
    pb::Hello& hello = *greeting.mutable_hello();
    hello.set_protocol(pb::PROTOCOL);
    hello.set_name(name_);
    hello.set_slots(8);
    for (const pb::Lease& lease : held_) *hello.add_held() = lease;
    stream->Write(greeting);
    for (const pb::FromWorker& delivery : unacknowledged_) stream->Write(delivery);

    bool working = false;
    for (pb::ToWorker message; stream->Read(&message);) {
      if (!working && (message.has_lease() || message.has_receipt())) {
        working = true;
        ++crowd_.working;
        arriving_ = true;
      }
      if (message.has_receipt()) Acknowledge(message.receipt().last());
      if (message.has_offer()) Accept(*stream, message.offer().id());
      if (message.has_lease()) held_.push_back(message.lease());
      if (message.has_offer() || message.has_lease()) Want(*stream);
      // A recall means that others are idle, so no second lease is coming.
      while (held_.size() > (message.has_recall() || Closing() ? 0 : 1)) Work(*stream);
    }
    crowd_.working -= working ? 1 : 0;
    stream->Finish();
  }

  // The coordinator never recalls a lone candidate.
  bool Closing() const {
    if (held_.empty()) return false;
    const pb::Lease& last = held_.back();
    return last.closing() || last.purpose() == pb::Lease::FINAL || last.indices_size() == 1;
  }

  void Accept(Stream& stream, uint64_t job) const {
    pb::FromWorker message;
    message.mutable_answer()->set_job(job);
    pb::Answer::Device& device = *message.mutable_answer()->add_devices();
    device.set_card(name_);
    device.mutable_device_class()->set_arch("invented");
    stream.Write(message);
  }

  void Want(Stream& stream) const {
    pb::FromWorker message;
    message.set_want(name_);
    stream.Write(message);
  }

  void Work(Stream& stream) {
    const pb::Lease& lease = held_.front();
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(pace_ * lease.indices_size());
    // Results beyond a weekly run's would take the cores that the others need to shake hands.
    arriving_ &= crowd_.working < crowd_.size;
    while (arriving_ && std::chrono::steady_clock::now() - start <
                            kWeeklyPace * crowd_.size * lease.indices_size()) {
      std::this_thread::sleep_for(250ms);
      arriving_ = crowd_.working < crowd_.size;
    }
    pb::Delivery& delivery = *unacknowledged_.emplace_back().mutable_delivery();
    delivery.set_origin(origin_);
    delivery.set_first(next_entry_);
    const bool final = lease.purpose() == pb::Lease::FINAL;
    pb::Entry entry;
    entry.set_contest(lease.contest());
    entry.set_lease(lease.id());
    for (const uint64_t index : lease.indices()) {
      pb::Entry::Finding& finding = *entry.add_findings();
      finding.set_index(index);
      pb::Attempt& attempt = *finding.add_attempts();
      SplitMix random(index);
      attempt.set_purpose(final ? pb::Attempt::FINAL : pb::Attempt::HEAT);
      attempt.set_card(lease.card_number());
      attempt.set_key(random.Next());
      attempt.mutable_summary()->set_count(1);
      attempt.mutable_summary()->set_median_ps(1'000'000'000 + random.Below(99'000'000'000));
      if (final) {
        entry.mutable_ranking()->add_places()->set_index(index);
      } else {
        delivery.add_entries(entry.SerializeAsString());
        entry.clear_findings();
      }
    }
    entry.set_ends_lease(true);
    entry.set_pace_ns(pace_.count());
    delivery.add_entries(entry.SerializeAsString());
    next_entry_ += delivery.entries_size();
    reported_.push_back(std::move(held_.front()));
    held_.pop_front();
    stream.Write(unacknowledged_.back());
  }

  void Acknowledge(uint64_t last) {
    while (!unacknowledged_.empty() && unacknowledged_.front().delivery().first() <= last) {
      for (const uint64_t index : reported_.front().indices()) {
        if (!crowd_.counted[index].exchange(true)) ++crowd_.acknowledged;
      }
      reported_.pop_front();
      unacknowledged_.pop_front();
    }
  }

  const std::shared_ptr<grpc::Channel> channel_;
  const std::string name_;
  const Duration pace_;
  Crowd& crowd_;
  const uint64_t origin_ = RandomId();
  bool arriving_ = false;  // It has not seen all at work since it connected.
  uint64_t next_entry_ = 1;
  std::deque<pb::Lease> held_;
  std::deque<pb::FromWorker> unacknowledged_;
  std::deque<pb::Lease> reported_;  // One for each of those.
};

Status Submit(const Endpoint& endpoint, uint64_t candidates) {
  pb::Submission submission;
  submission.set_detached(true);
  pb::Job& job = *submission.mutable_job();
  job.set_name("crowd");
  job.set_backend("invented");
  job.add_problems()->set_name("crowd");
  pb::Parameter& parameter = *job.mutable_space()->add_parameters();
  parameter.set_name("N");
  parameter.mutable_range()->set_step(1);
  parameter.mutable_range()->set_count(candidates);
  grpc::ClientContext context;
  const auto stub = pb::Coordinator::NewStub(OpenChannel(endpoint));
  const auto reader = stub->Submit(&context, submission);
  for (pb::Progress progress; reader->Read(&progress);) {
  }
  return FromGrpc(reader->Finish());
}

Status Run(const Path& access, int workers, uint64_t candidates, Duration pace) {
  ASSIGN_OR_RETURN(const Endpoint client, ReadAccessFile(access / "client.json"));
  ASSIGN_OR_RETURN(const Endpoint worker, ReadAccessFile(access / "worker.json"));
  RETURN_IF_ERROR(Submit(client, candidates));
  Crowd crowd{.size = workers, .counted = std::vector<std::atomic<bool>>(candidates)};
  sem_init(&crowd.handshakes, 0, 16);
  for (int number = 0; number < workers; ++number) {
    std::thread([&, number] {
      Poser(worker, fmt::format("poser-{}", number), pace, crowd).Run();
    }).detach();
  }
  for (;; std::this_thread::sleep_for(100ms)) {
    fmt::print("{} {}\n", crowd.working.load(), crowd.acknowledged.load());
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("it takes four arguments");
  throw std::runtime_error(
      winnow::Message(winnow::Run(argv[1], std::stoi(argv[2]), std::stoull(argv[3]),
                                  std::chrono::microseconds(std::stoi(argv[4])))));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\nusage: crowd ACCESS_DIR WORKERS CANDIDATES MICROSECONDS_EACH\n",
             error.what());
  return 2;
}
