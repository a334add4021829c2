#include "test/compiler/fixture.h"

namespace winnow {
namespace {

const Path kHipTools = absolute(Path(".tools/hip"));

}  // namespace

CompilerFixture::CompilerFixture() {
  std::string pattern = testing::TempDir() + "compiler-XXXXXX";
  root_ = mkdtemp(pattern.data());
  workspace_ = {.files = root_ / "files", .scratch = root_ / "scratch", .cache = root_ / "cache"};
  create_directory(workspace_.files);
  if (HasHipRtc()) SetVariable("ROCM_PATH", kHipTools);
}

CompilerFixture::~CompilerFixture() {
  for (const std::string& name : changed_) {
    original_.contains(name) ? setenv(name.c_str(), original_[name].c_str(), 1)
                             : unsetenv(name.c_str());
  }
  remove_all(root_);
}

void CompilerFixture::Write(const std::string& name, std::string_view text, mode_t mode) const {
  const Path path = workspace_.files / name;
  create_directories(path.parent_path());
  ASSERT_EQ(WriteFile(path, text, mode), OkStatus());
}

void CompilerFixture::SetVariable(const std::string& name, const std::string& value) {
  changed_.push_back(name);
  setenv(name.c_str(), value.c_str(), 1);
}

StatusOr<std::unique_ptr<Compiler>> CompilerFixture::TryOpen(Runtime runtime,
                                                             const std::string& arch,
                                                             Duration timeout) const {
  return Compiler::Open(runtime, arch, workspace_, timeout);
}

pb::Kernel::Program CompilerFixture::ProgramOf(const std::string& source, const std::string& name,
                                               const std::vector<std::string>& defines) {
  pb::Kernel::Program program;
  program.set_source(source);
  program.set_name(name);
  for (const std::string& define : defines) {
    pb::Kernel::Define& added = *program.add_defines();
    added.set_name(define);
    added.set_expression(define);
    added.set_unroll_factor(define.starts_with("loop_unroll_factor"));
  }
  return program;
}

Built CompilerFixture::Finish(Compiler& compiler, const pb::Kernel::Program& program,
                              const Bindings& scope) {
  const std::unique_ptr<Build> build = compiler.Start(program, scope);
  EXPECT_EQ(build->need(), Trial::Need::kHost);
  Step step = build->Run({}).value();
  EXPECT_EQ(build->need(), Trial::Need::kNothing);
  return {std::move(step), build->code()};
}

bool CompilerFixture::HasNvrtc() { return exists(Path("/usr/local/cuda/lib64/libnvrtc.so")); }
bool CompilerFixture::HasHipRtc() { return exists(kHipTools); }

}  // namespace winnow

int main(int argc, char** argv) {
  if (const auto status = winnow::RunRole(argc, argv, winnow::CompilerRoles())) return *status;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
