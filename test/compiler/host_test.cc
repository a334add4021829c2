#include <dlfcn.h>

#include <csignal>
#include <future>
#include <thread>

#include "test/compiler/fixture.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class HostCompiler : public CompilerFixture {
 protected:
  void* Load(const Built& built) const {
    if (!built.code) throw std::runtime_error(built.step.failure->output());
    const Path path = root_ / built.code->digest;
    EXPECT_EQ(WriteFile(path, built.code->image), OkStatus());
    return dlopen(path.c_str(), RTLD_NOW);
  }

  // Of a kernel that takes one int*.
  int Result(const Built& built) const {
    int result = 0;
    int* pointer = &result;
    void* arguments[] = {&pointer};
    void* library = Load(built);
    reinterpret_cast<HostKernel>(dlsym(library, built.code->symbol.c_str()))(arguments);
    return result;
  }

  // Makes the compiler a script that runs `lines` when it is given the option -DTRAP.
  void Trap(const std::string& lines) {
    Write("c++", "#!/bin/sh\ncase \"$*\" in *-DTRAP*) " + lines + ";; esac\nexec c++ \"$@\"\n",
          0700);
    SetVariable("CXX", workspace_.files / "c++");
    Write("k.cc", "void k(int* out) { *out = 1; }");
    trapped_.add_options("-DTRAP");
  }

  pb::Kernel::Program trapped_ = ProgramOf("k.cc", "k");
};

TEST_F(HostCompiler, CallsATemplateWithMixedArguments) {
  Write("k.cc",
        "\xEF\xBB\xBFnamespace ops {\r\ntemplate <class T, int n>\r\n"
        "void scale(T* __restrict__ out, const T* in, char c, double by) noexcept {\r\n"
        "  *out = *in * by * n + c + FLAG;\r\n}}  // no newline");
  const Built built =
      Finish(*OpenHost(), ProgramOf("k.cc", "ops::scale<TYPE, N>", {"TYPE", "N", "FLAG"}),
             {{"TYPE", "float"}, {"N", 3}, {"FLAG", true}});
  void* library = Load(built);
  float out = 0, in = 2;
  float *to = &out, *from = &in;
  char c = 7;
  double by = 0.5;
  void* arguments[] = {&to, &from, &c, &by};
  reinterpret_cast<HostKernel>(dlsym(library, built.code->symbol.c_str()))(arguments);
  EXPECT_EQ(out, 11);
  const auto* sizes = static_cast<const size_t*>(dlsym(library, kHostArgumentSizes));
  EXPECT_THAT(std::vector(sizes, sizes + 5), testing::ElementsAre(8, 8, 1, 8, 0));
  EXPECT_GT(built.step.host, 0s);
}

TEST_F(HostCompiler, ConfigsInOneProcessShareNoStatics) {
  Write("k.cc",
        "inline int& v() { static int x = N; return x; }\nvoid k(int* out) { *out = v()++; }");
  const auto compiler = OpenHost();
  EXPECT_EQ(Result(Finish(*compiler, ProgramOf("k.cc", "k", {"N"}), {{"N", 10}})), 10);
  EXPECT_EQ(Result(Finish(*compiler, ProgramOf("k.cc", "k", {"N"}), {{"N", 20}})), 20);
}

TEST_F(HostCompiler, ALaterJobCompilesOnlyWhatChanged) {
  Write("src/k.cc", "#include \"../a.h\"\nvoid k(int* out) { *out = A + B + N; }");
  Write("a.h", "#include <b.h>\n#define A 100\n");
  Write("../outside/b.h", "#define B 10\n");
  pb::Kernel::Program program = ProgramOf("src/k.cc", "k", {"N"});
  program.add_options("-I" + (root_ / "outside").string());
  const Built first = Finish(*OpenHost(), program, {{"N", 1}, {"unused", 1}});
  EXPECT_EQ(Result(first), 111);

  rename(workspace_.files, root_ / "moved");
  workspace_.files = root_ / "moved";
  const Built again = Finish(*OpenHost(), program, {{"N", 1}, {"unused", 2}});
  EXPECT_EQ(again.step.host, 0s);
  EXPECT_EQ(again.code->digest, first.code->digest);

  remove_all(workspace_.cache);
  EXPECT_EQ(Finish(*OpenHost(), program, {{"N", 1}}).code->digest, first.code->digest);
  Write("../outside/b.h", "#define B 20\n");
  EXPECT_EQ(Result(Finish(*OpenHost(), program, {{"N", 1}})), 121);
}

TEST_F(HostCompiler, AHeaderNamedByAMacroIsPartOfTheKey) {
  Write("k.cc", "#include HEADER\nvoid k(int* out) { *out = A; }");
  for (const int value : {1, 2}) {
    Write("a.h", fmt::format("#define A {}\n", value));
    EXPECT_EQ(
        Result(Finish(*OpenHost(), ProgramOf("k.cc", "k", {"HEADER"}), {{"HEADER", "\"a.h\""}})),
        value);
  }
}

TEST_F(HostCompiler, AChangedCompilerIsNoticedDespiteItsSizeAndDate) {
  Write("k.cc", "void k(int* out) { *out = V; }");
  const Path script = workspace_.files / "../c++";
  SetVariable("CXX", script);
  for (const int value : {1, 2}) {
    Write("../c++", fmt::format("#!/bin/sh\nexec c++ -DV={} \"$@\"\n", value), 0700);
    last_write_time(script, last_write_time(workspace_.files / "k.cc"));
    EXPECT_EQ(Result(Finish(*OpenHost(), ProgramOf("k.cc", "k"))), value);
  }
}

TEST_F(HostCompiler, AnErrorHasItsLineAndACommandThatRepeatsIt) {
  Write("it's.cc", "void k() {}\nstatic_assert(N < 4, \"too wide\");\n");
  const Built built = Finish(*OpenHost(), ProgramOf("it's.cc", "k", {"N"}), {{"N", 4}});
  ASSERT_TRUE(built.step.failure);
  EXPECT_EQ(built.step.failure->outcome(), pb::COMPILE_ERROR);
  EXPECT_FALSE(built.step.failure->crashed());
  EXPECT_THAT(built.step.failure->message(), testing::ContainsRegex("^it's.cc:2:.*too wide"));
  EXPECT_EQ(std::system(fmt::format("cd {} && ({}) 2>&1 | grep -q 'too wide'",
                                    workspace_.files.string(), built.step.failure->reproduce())
                            .c_str()),
            0);
}

TEST_F(HostCompiler, ACrashIsThatConfigsOutcome) {
  Trap("echo last words >&2; kill -SEGV $$");
  const auto compiler = OpenHost();
  const pb::Failure failure = Finish(*compiler, trapped_).step.failure.value();
  EXPECT_EQ(failure.outcome(), pb::COMPILE_ERROR);
  EXPECT_EQ(failure.signal(), SIGSEGV);
  EXPECT_TRUE(failure.crashed());
  EXPECT_THAT(failure.output(), HasSubstr("last words"));
  EXPECT_EQ(Result(Finish(*compiler, ProgramOf("k.cc", "k"))), 1);
}

TEST_F(HostCompiler, AHangIsWaitedForOnceInEachJob) {
  Trap("echo >> tries; sleep 600");
  for (int job = 0; job < 2; ++job) {
    const auto compiler = TryOpen(Runtime::kHost, "cpu", 700ms).value();
    for (int problem = 0; problem < 2; ++problem) {
      EXPECT_EQ(Finish(*compiler, trapped_).step.failure.value().outcome(), pb::TIMEOUT);
    }
  }
  EXPECT_EQ(file_size(workspace_.files / "tries"), 2);
}

TEST_F(HostCompiler, APeerNeitherWaitsNorCompilesAgain) {
  Trap("echo >> tries; until [ -e go ]; do sleep 0.01; done");
  const auto compiler = OpenHost();
  const auto first = compiler->Start(trapped_, {});
  const auto second = compiler->Start(trapped_, {});
  auto running = std::async([&] { return first->Run({}); });
  while (second->need() != Trial::Need::kPeer) std::this_thread::sleep_for(1ms);
  EXPECT_FALSE(second->Run({}).value().failure);
  EXPECT_EQ(second->need(), Trial::Need::kPeer);

  Write("go", "");
  EXPECT_FALSE(running.get().value().failure);
  EXPECT_EQ(second->need(), Trial::Need::kHost);
  EXPECT_FALSE(second->Run({}).value().failure);
  EXPECT_EQ(second->code()->digest, first->code()->digest);
  EXPECT_EQ(file_size(workspace_.files / "tries"), 1);
}

TEST_F(HostCompiler, AStoppedBuildLeavesTheWorkToItsPeer) {
  Trap("[ -e go ] || sleep 600");
  const auto compiler = OpenHost();
  const auto first = compiler->Start(trapped_, {});
  const auto second = compiler->Start(trapped_, {});
  std::jthread running(
      [&](std::stop_token stop) { EXPECT_TRUE(absl::IsCancelled(first->Run(stop).status())); });
  while (second->need() != Trial::Need::kPeer) std::this_thread::sleep_for(1ms);
  running.request_stop();
  running.join();
  Write("go", "");
  EXPECT_EQ(Result(Finish(*compiler, trapped_)), 1);
}

TEST_F(HostCompiler, NamesTheRemedyWhenThereIsNone) {
  SetVariable("CXX", root_ / "absent");
  EXPECT_THAT(Message(TryOpen(Runtime::kHost, "cpu").status()), HasSubstr("name one in CXX"));
}

TEST_F(HostCompiler, RefusesUtf16) {
  Write("k.cc", std::string("\xFF\xFEv\0o\0", 6));
  const auto compiler = OpenHost();
  const Status status = compiler->Start(ProgramOf("k.cc", "k"), {})->Run({}).status();
  EXPECT_TRUE(IsBadInput(status));
  EXPECT_THAT(Message(status), HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace winnow
