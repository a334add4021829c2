// A database's real files, as a crash or a bad disk leaves them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "coordinator/database.h"
#include "test/model/scratch.h"

namespace winnow {
namespace {

using testing::HasSubstr;

class Damage : public testing::Test {
 protected:
  static constexpr int kWrites = 40;

  void SetUp() override {
    const auto database = OpenRocksDatabase(directory_).value();
    for (int i = 0; i < kWrites; ++i) {
      Database::Batch batch;
      batch.puts[fmt::format("k{:03}", i)] = std::string(200, static_cast<char>('A' + i));
      ASSERT_TRUE(database->Write(batch).ok());
    }
  }

  Path FileOf(std::string_view extension) const {
    for (const auto& file : std::filesystem::directory_iterator(directory_)) {
      if (file.path().extension() == extension) return file.path();
    }
    return {};
  }

  static void Change(const Path& file, const std::function<void(std::string&)>& change) {
    std::string bytes = ReadFile(file, 1 << 20).value();
    change(bytes);
    ASSERT_TRUE(WriteFile(file, bytes).ok());
  }

  // How many of the writes can be read.
  StatusOr<int> Recover() {
    const auto warn = [this](const std::string& text) { warning_ = text; };
    ASSIGN_OR_RETURN(const auto database, OpenRocksDatabase(directory_, warn));
    int count = 0;
    RETURN_IF_ERROR(database->Scan("k", "", [&](auto, auto) { return ++count > 0; }));
    return count;
  }

  void ExpectNamed(const std::string& name) {
    const Status status = Recover().status();
    EXPECT_TRUE(absl::IsDataLoss(status)) << status;
    EXPECT_THAT(Message(status), HasSubstr(name));
  }

  Scratch scratch_;
  const Path directory_ = scratch_.path() / "db";
  std::string warning_;
};

TEST_F(Damage, AWriteThatNeverFinishedLosesNothing) {
  Change(FileOf(".log"), [](std::string& log) { log += log.substr(0, 100); });
  EXPECT_EQ(Recover().value(), kWrites);
  EXPECT_EQ(warning_, "");
}

TEST_F(Damage, NorDoesOneWhoseBlocksHoldZerosOrRubbish) {
  Change(FileOf(".log"), [](std::string& log) {
    log += log.substr(0, 50) + std::string(4096, '\0') + std::string(40000, 'x');
  });
  EXPECT_EQ(Recover().value(), kWrites);
}

TEST_F(Damage, ATornTailRecoversAndSaysWhatItLost) {
  Change(FileOf(".log"), [](std::string& log) { log.resize(log.size() - 7); });
  EXPECT_EQ(Recover().value(), kWrites - 1);
  EXPECT_THAT(warning_, HasSubstr("up to change 39 of 40"));
}

TEST_F(Damage, AChangeDeeperInTheLogIsNamedAndLeftAsItIs) {
  const Path log = FileOf(".log");
  const size_t record = file_size(log) / kWrites;
  // In turn a checksum, both bytes of a length, a type, and data.
  for (const size_t offset : {0, 4, 5, 6, 100}) {
    const auto flip = [&](std::string& bytes) { bytes[20 * record + offset] ^= 0x40; };
    Change(log, flip);
    ExpectNamed(log.filename().string() + " can be read only up to change 20 of 40");
    Change(log, flip);
  }
  EXPECT_EQ(Recover().value(), kWrites);
}

TEST_F(Damage, HalfALogIsNamedAndCanBeAcceptedOnPurpose) {
  Change(FileOf(".log"), [](std::string& log) { log.resize(log.size() / 2); });
  ExpectNamed("delete " + (directory_ / "witness").string());
  remove(directory_ / "witness");
  EXPECT_EQ(Recover().value(), kWrites / 2);
}

TEST_F(Damage, AMissingLogIsNamed) {
  remove(FileOf(".log"));
  ExpectNamed("log is missing");
}

TEST_F(Damage, AMissingIndexOfFilesDoesNotStartAnEmptyStore) {
  remove(directory_ / "CURRENT");
  ExpectNamed("CURRENT");
}

TEST_F(Damage, AChangedTableIsNamed) {
  ASSERT_TRUE(OpenRocksDatabase(directory_).value()->Write({}).ok());  // The log becomes a table.
  const Path table = FileOf(".sst");
  Change(table, [](std::string& bytes) { bytes[30] ^= 1; });
  ExpectNamed(table.filename());
}

}  // namespace
}  // namespace winnow
