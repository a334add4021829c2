#include "test/command/fixture.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <cstdlib>

#include "backends/command/case_directory.h"
#include "backends/job_file.h"
#include "device/discovery.h"
#include "proto/outcome.h"

namespace winnow {

CommandTest::CommandTest() {
  std::string name = testing::TempDir() + "command test XXXXXX";
  root_ = mkdtemp(name.data());
}

CommandTest::~CommandTest() {
  workload_.reset();
  command::RemoveTree(root_);
}

std::string CommandTest::Put(const std::string& name, std::string_view contents, mode_t mode) {
  create_directories((root_ / name).parent_path());
  EXPECT_EQ(WriteFile(root_ / name, contents, mode), OkStatus());
  return root_ / name;
}

Status CommandTest::Open(std::string_view command, pb::Job::Kind kind,
                         std::string_view parameters) {
  return OpenFile(
      Put("job.toml", fmt::format("[parameters]\n{}\n[command]\n{}\n", parameters, command)), kind);
}

Status CommandTest::OpenFile(const Path& job_file, pb::Job::Kind kind) {
  workload_.reset();
  draft_ = {};
  draft_.job.set_kind(kind);
  const JobFormat formats[] = {{"command", ReadCommandTable}};
  RETURN_IF_ERROR(ReadJobFile(job_file, formats, draft_));
  const Path worker = root_ / fmt::format("worker{}", ++opened_);
  const Workspace workspace = {.files = worker / "files", .scratch = worker / "scratch"};
  create_directories(workspace.scratch);
  for (const auto& [name, source] : draft_.files) {
    const Path& path = std::get<Path>(source);
    create_directories((workspace.files / name).parent_path());
    copy_file(path, workspace.files / name);
    pb::File& file = *draft_.job.add_files();
    file.set_name(name);
    file.set_digest(DigestFile(path).value());
    file.set_executable(access(path.c_str(), X_OK) == 0);
  }
  ASSIGN_OR_RETURN(workload_, OpenCommand(draft_.job, workspace));
  return OkStatus();
}

std::unique_ptr<Trial> CommandTest::Start(const Value& x) {
  return workload_->Start(0, 0, {{"X", x}});
}

Step CommandTest::Finish(Trial& trial) {
  Step step;
  while (trial.need() != Trial::Need::kNothing) step = trial.RunStage({}).value();
  return step;
}

std::string CommandTest::Summary(const Step& step) {
  return step.failure ? Name(step.failure->outcome()) + ": " + step.failure->message() : "ok";
}

std::string CommandTest::SummaryOf(std::string_view command, std::string_view parameters) {
  const Status opened = Open(command, pb::Job::SWEEP, parameters);
  return opened.ok() ? Summary(RunCase()) : Message(opened);
}

std::map<std::string, std::string> Unpack(const std::string& bytes) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_zstd(reader.get());
  EXPECT_EQ(archive_read_open_memory(reader.get(), bytes.data(), bytes.size()), ARCHIVE_OK);
  EXPECT_EQ(archive_filter_code(reader.get(), 0), ARCHIVE_FILTER_ZSTD);
  std::map<std::string, std::string> files;
  for (archive_entry* entry = nullptr;
       archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK;) {
    std::string& contents = files[archive_entry_pathname(entry)];
    contents.resize(archive_entry_size(entry));
    archive_read_data(reader.get(), contents.data(), contents.size());
  }
  return files;
}

}  // namespace winnow

int main(int argc, char** argv) {
  if (const auto status = winnow::RunRole(argc, argv, winnow::DeviceRoles())) return *status;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
