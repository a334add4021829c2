#include "worker/outbox.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/model/scratch.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Entries are told apart by their lease, which is their number.
class OutboxTest : public testing::Test {
 protected:
  void Restart() {
    outbox_.reset();
    outbox_ = Outbox::Open(scratch_.path(), ++origin_).value();
  }
  void SetUp() override { Restart(); }

  void Append(uint64_t number, size_t bytes = 3) {
    pb::Entry entry;
    entry.set_lease(number);
    entry.add_findings()->set_artifacts(std::string(bytes, 'x'));
    outbox_->Append(entry);
  }

  std::vector<uint64_t> Take() {
    std::vector<uint64_t> numbers;
    for (const pb::Delivery& delivery : outbox_->TakeUnsent()) {
      uint64_t number = delivery.first();
      for (const std::string& bytes : delivery.entries()) {
        pb::Entry entry;
        EXPECT_TRUE(entry.ParseFromString(bytes));
        EXPECT_EQ(entry.lease(), number++);
        numbers.push_back(entry.lease());
      }
    }
    return numbers;
  }

  void Acknowledge(uint64_t origin, uint64_t last) {
    pb::Receipt receipt;
    receipt.set_origin(origin);
    receipt.set_last(last);
    outbox_->Acknowledge(receipt);
  }

  std::vector<Path> Files() const {
    const std::filesystem::directory_iterator files(scratch_.path());
    return {begin(files), end(files)};
  }

  const Scratch scratch_;
  uint64_t origin_ = 0;
  std::unique_ptr<Outbox> outbox_;
};

TEST_F(OutboxTest, SendsAgainOnlyWhatWasNotAcknowledged) {
  for (const int number : {1, 2, 3}) Append(number);
  EXPECT_THAT(Take(), ElementsAre(1, 2, 3));
  EXPECT_THAT(Take(), IsEmpty());
  Acknowledge(1, 1);
  Acknowledge(7, 3);
  outbox_->Rewind();
  EXPECT_THAT(Take(), ElementsAre(2, 3));
  EXPECT_FALSE(outbox_->empty());
  Acknowledge(1, 3);
  EXPECT_TRUE(outbox_->empty());
}

TEST_F(OutboxTest, KeepsItsNumbersOverFilesAndRestartsAndThenLeavesNothing) {
  for (const int number : {1, 2, 3, 4, 5}) Append(number, 600'000);
  Acknowledge(1, 2);
  Restart();
  EXPECT_THAT(Take(), ElementsAre(3, 4, 5));
  Acknowledge(1, 5);
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(OutboxTest, AFileCutOrDamagedAnywhereGivesTheEntriesBeforeThatPlace) {
  for (const int number : {1, 2, 3}) Append(number);
  const Path file = Files().at(0);
  const std::string whole = ReadFile(file, 1000).value();
  const size_t heading = whole.find('\n') + 1;
  for (size_t place = 0; place < whole.size(); ++place) {
    std::vector<uint64_t> before = {1, 2, 3};
    before.resize(3 * (std::max(place, heading) - heading) / (whole.size() - heading));
    std::string flipped = whole;
    flipped[place] ^= 0x40;
    const std::string cut = whole.substr(0, place);
    for (const std::string& contents : {cut, cut + std::string(64, '\xff'), flipped}) {
      ASSERT_EQ(WriteFile(file, contents), OkStatus());
      Restart();
      EXPECT_EQ(Take(), before) << place;
    }
  }
}

TEST_F(OutboxTest, KeepsAndRefusesAFileOfALaterFormat) {
  Append(1);
  const Path file = Files().at(0);
  ASSERT_EQ(WriteFile(file, "winnow outbox 12\nwhatever"), OkStatus());
  EXPECT_THAT(Message(Outbox::Open(scratch_.path(), 9).status()), testing::HasSubstr("newer"));
  EXPECT_THAT(Files(), ElementsAre(file));
}

TEST_F(OutboxTest, DeliversWithoutADisk) {
  remove_all(scratch_.path());
  Append(1);
  EXPECT_THAT(Take(), ElementsAre(1));
}

}  // namespace
}  // namespace winnow
