#include "test/runner/fixture.h"

#include <google/protobuf/text_format.h>
#include <unistd.h>

#include <fstream>

#include "device/discovery.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr const char* kKernel = R"pb(
  language: HOST
  program { source: "salted.cu" name: "salted" }
  arguments {
    name: "out"
    buffer {
      access: OUTPUT
      size: "N"
      fill { constant: "0" }
    }
  }
  arguments {
    name: "in"
    buffer {
      size: "N"
      fill { random { seed: 1 low: "1" high: "2" } }
    }
  }
  arguments { name: "n" type: INT32 scalar: "N" }
  arguments { name: "ticks" type: INT32 scalar: "TICKS" }
  arguments { name: "misdeed" type: INT32 scalar: "MISDEED" }
  arguments { name: "shared_floats" type: INT32 scalar: "SHARED" }
  rotating_buffers: 1
  deadlines {
    compile_ns: 120000000000
    run_ns: 60000000000
    verify_ns: 60000000000
    setup_ns: 60000000000
  }
)pb";

constexpr const char* kLaunch = R"pb(
  grid: [ "(N + BLOCK - 1) // BLOCK", "1", "1" ]
  block: [ "BLOCK", "1", "1" ]
  shared_bytes: "4 * SHARED"
)pb";

// Shared by all the tests, most of which compile the same source.
const Path kCache = Path(testing::TempDir()) / fmt::format("runner-cache-{}", getpid());

}  // namespace

RunnerFixture::RunnerFixture() {
  std::string pattern = testing::TempDir() + "runner-XXXXXX";
  root_ = mkdtemp(pattern.data());
  workspace_ = {.files = root_ / "files", .scratch = root_ / "scratch", .cache = kCache};
  for (const Path& folder : {workspace_.files, workspace_.scratch, kCache})
    create_directory(folder);
  google::protobuf::TextFormat::ParseFromString(kKernel, &kernel_);
  while (kernel_.tolerances_size() < pb::Kernel::Type_ARRAYSIZE) kernel_.add_tolerances();
  *kernel_.mutable_reference()->mutable_program() = kernel_.program();
  *kernel_.mutable_reference()->mutable_config() = ToProto(ConfigOf({}));
  AddFile("salted.cu", ReadFile("test/hip_stand_in/salted.cu", 1 << 20).value());
  AddProblem(1000);
}

RunnerFixture::~RunnerFixture() {
  workload_.reset();
  remove_all(root_);
}

bool RunnerFixture::Use(const std::string& device) {
  if (device == "host") return true;
  kernel_.set_language(pb::Kernel::GPU);
  google::protobuf::TextFormat::ParseFromString(kLaunch, kernel_.mutable_launch());
  *kernel_.mutable_reference()->mutable_launch() = kernel_.launch();
  if (device == "gpu") {
    static const bool present = !FindGpus().value().gpus.empty();
    return present;
  }
  variables_.UseStandIn("gfx942");
  variables_.Set("STAND_IN_HIP_LOG", root_ / "log");
  return true;
}

void RunnerFixture::AddFile(const std::string& name, std::string_view bytes) {
  ASSERT_EQ(WriteFile(workspace_.files / name, bytes), OkStatus());
  pb::File& file = *job_.add_files();
  file.set_name(name);
  file.set_digest(DigestFile(workspace_.files / name).value());
}

void RunnerFixture::AddProblem(int64_t elements) {
  pb::Problem& problem = *job_.add_problems();
  problem.set_name(fmt::format("N={}", elements));
  *problem.mutable_variables() = ToProto(Bindings{{"N", elements}});
}

void RunnerFixture::UseSource(const std::string& source) {
  AddFile("own.cc", source);
  kernel_.mutable_program()->set_source("own.cc");
  pb::Kernel::Define& define = *kernel_.mutable_program()->add_defines();
  define.set_name("MISDEED");
  define.set_expression("MISDEED");
  *kernel_.mutable_reference()->mutable_program() = kernel_.program();
}

Status RunnerFixture::Open() {
  workload_.reset();
  job_.set_work(kernel_.SerializeAsString());
  ASSIGN_OR_RETURN(workload_, OpenKernel(job_, workspace_));
  return workload_->lack();
}

Bindings RunnerFixture::ConfigOf(const Salt& salt) {
  return {{"MISDEED", salt.misdeed},
          {"TICKS", salt.ticks},
          {"BLOCK", salt.block},
          {"SHARED", salt.shared_floats}};
}

std::unique_ptr<Trial> RunnerFixture::Ready(const Salt& salt, size_t problem, size_t placement) {
  if (!workload_) {
    if (const Status status = Open(); !status.ok()) throw std::runtime_error(Message(status));
  }
  std::unique_ptr<Trial> trial = workload_->Start(problem, placement, ConfigOf(salt));
  while (trial->need() == Trial::Need::kHost) {
    const Step step = trial->RunStage({}).value();
    if (step.failure) throw std::runtime_error(step.failure->DebugString());
  }
  return trial;
}

std::string RunnerFixture::Verdict(const StatusOr<Step>& step) {
  if (!step.ok()) return step.status().ToString();
  if (!step->failure) return step->verified ? "verified" : "unverified";
  return fmt::format("{}: {}", Name(step->failure->outcome()), step->failure->message());
}

std::vector<std::string> RunnerFixture::TakeLog() {
  std::vector<std::string> lines;
  std::ifstream log(root_ / "log");
  for (std::string line; std::getline(log, line);) lines.push_back(line);
  remove(root_ / "log");
  return lines;
}

}  // namespace winnow

int main(int argc, char** argv) {
  if (const auto status = winnow::RunRole(argc, argv, winnow::KernelRoles())) return *status;
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  remove_all(winnow::kCache);
  return status;
}
