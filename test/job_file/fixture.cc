#include "test/job_file/fixture.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include "backends/job_file.h"
#include "backends/kernel/read.h"
#include "proto/convert.h"

namespace winnow {

ReaderTest::ReaderTest()
    : directory_(Path(testing::TempDir()) / fmt::format("jobs-{}", getpid())) {}

ReaderTest::~ReaderTest() { remove_all(directory_); }

Path ReaderTest::Write(const std::string& name, std::string_view contents) const {
  const Path path = directory_ / name;
  create_directories(path.parent_path());
  EXPECT_TRUE(WriteFile(path, contents).ok());
  return path;
}

std::string ReaderTest::Describe(const Status& status) const {
  if (status.ok()) return "ok";
  EXPECT_TRUE(IsBadInput(status)) << status;
  return absl::StrReplaceAll(status.message(), {{directory_.string() + '/', ""}});
}

std::string ReaderTest::Read(std::string_view text) {
  const auto read_files = [](Section& table, Draft& draft) {
    std::vector<std::string> files;
    Status status = table.Get("files", files);
    for (const std::string& file : files)
      status.Update(table.AddFile("files", file, draft).status());
    return status;
  };
  const JobFormat formats[] = {{"kernel", ReadKernelTable}, {"command", read_files}};
  draft_ = {};
  return Describe(ReadJobFile(Write("job.toml", text), formats, draft_));
}

std::string ReaderTest::ReadT1(std::string_view text) {
  draft_ = {};
  return Describe(ReadT1File(Write("job.json", text), draft_));
}

std::vector<std::string> ReaderTest::Configs(size_t problem) const {
  const Space space = SpaceOf(draft_.job, problem).value();
  const std::vector<Index> all = space.Sample(space.size(), 0).value();
  std::vector<std::string> configs;
  for (const Index index : all) configs.push_back(ToString(space.ConfigAt(index)));
  return configs;
}

std::vector<std::string> ReaderTest::FileNames() const {
  std::vector<std::string> names;
  for (const auto& [name, file] : draft_.files) names.push_back(name);
  return names;
}

pb::Kernel ReaderTest::Kernel() const {
  pb::Kernel kernel;
  EXPECT_TRUE(kernel.ParseFromString(draft_.job.work()));
  return kernel;
}

}  // namespace winnow
