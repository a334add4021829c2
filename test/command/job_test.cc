#include <fstream>

#include "process/launcher.h"
#include "proto/convert.h"
#include "test/command/fixture.h"
#include "test/hip_stand_in/variables.h"

namespace winnow {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Need = Trial::Need;

TEST_F(CommandTest, MistakesAreRefusedWithTheirLineAndARemedy) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"run = 'echo hi'", "there is no shell"},
      {"run = ['python3 bench.py {X}']", "there is no shell"},
      {"run = ['true', '{X}', '&&', 'false']", "no shell to read '&&'"},
      {"run = ['true', '$X']", "write {X}"},
      {"run = ['python3', 'bench.py']", "add it to command.files"},
      {"run = []", "has no program"},
      {"comple = ['true']", "'compile'"},
      {"run = ['echo', '{x}']", "names no parameter"},
      {"run = ['sh', '-c', 'echo ${X}']", "write {X}"},
      {"run = ['./script.sh']", "add it to command.files"},
      {"metric = 'time'\nrun = ['true']", "exactly one group"},
      {"error_pattern = '(?=a)'\nrun = ['true']", "RE2"},
      {"memory = 512\nrun = ['true']", "with a unit"},
      {"inapplicable_exit = 0\nrun = ['true']", "from 1 to 255"},
      {"device = 'tpu'\nrun = ['true']", "cpu, gpu, hip, cuda"},
      {"cases_per_gpu = 2\nrun = ['true']", "add device"},
      {"environment = { PATH = 'bin:$PATH' }\nrun = ['true']", "absolute directories"},
      {"stages = [{ run = ['true'], stdout = '../x' }]", "plain file name"},
      {"run = ['true']\nstages = [{ run = ['true'] }]", "make it a stage"}};
  Put("bench.py", "");
  for (const auto& [command, remedy] : mistakes) {
    const Status status = Open(command);
    EXPECT_TRUE(IsBadInput(status)) << command;
    EXPECT_THAT(Message(status), AllOf(HasSubstr("job.toml:4"), HasSubstr(remedy)));
  }
  EXPECT_THAT(SummaryOf("run = ['echo', '{X}']", R"(X = ["a\u0000b"])"), HasSubstr("NUL"));
  EXPECT_EQ(SummaryOf("run = ['expr', '{X}', '>', '0']"), "ok");
  EXPECT_EQ(SummaryOf("environment = { X = '{X}' }\nrun = ['sh', '-c', 'test ${X} = 1']"), "ok");
}

TEST_F(CommandTest, AProgramThatCannotRunIsTheJobsError) {
  EXPECT_THAT(SummaryOf("run = ['no-such-program']"),
              HasSubstr("'no-such-program' is not on PATH"));
  ASSERT_EQ(Open("run = ['{X}']", pb::Job::SWEEP, "X = ['true', 'no-such-program']"), OkStatus());
  EXPECT_EQ(Summary(RunCase("true")), "ok");
  EXPECT_TRUE(IsBadInput(Start("no-such-program")->RunStage({}).status()));

  Put("dos.sh", "#!/bin/sh\r\ntrue\r\n", 0700);
  Put("plain.sh", "#!/bin/sh\ntrue\n");
  ASSERT_EQ(Open("files = ['dos.sh', 'plain.sh']\ncompile = ['true']\nrun = ['./{X}.sh']"),
            OkStatus());
  for (const auto& [script, remedy] : {std::pair("dos", "CRLF"), std::pair("plain", "chmod +x")}) {
    const auto trial = Start(script);
    ASSERT_TRUE(trial->RunStage({}).ok());
    EXPECT_THAT(Message(trial->RunStage({}).status()), HasSubstr(remedy));
  }
}

TEST_F(CommandTest, AProgramThatChangesMidwayEndsTheJob) {
  const std::string tool = Put("tool", "#!/bin/sh\ntrue\n", 0700);
  EXPECT_EQ(SummaryOf(fmt::format("run = ['{}']", tool)), "ok");
  Put("tool", "#!/bin/sh\nfalse\n", 0700);
  EXPECT_THAT(Message(Start()->RunStage({}).status()), HasSubstr("changed while"));
}

TEST_F(CommandTest, TheKeyFollowsAllThatTheJobRuns) {
  const std::string script = Put("elsewhere/script.py", "");

  const auto key = [&](const Value& x) {
    EXPECT_EQ(Open(fmt::format(R"(files = ["input"]
        environment = {{ PATH = "{0}/bin:/usr/bin:/bin" }}
        depends_on = ["{0}/elsewhere/tables"]
        compile = ["cp", "{0}/header", "{{artifact}}"]
        run = ["sh", "-c", "helper {{X}}", "{1}", "{0}/log"])",
                               root_.string(), script),
                   pb::Job::TUNE),
              OkStatus());
    const auto trial = Start(x);
    EXPECT_EQ(trial->Key(), std::nullopt);
    EXPECT_EQ(Summary(Finish(*trial)), "ok");
    return trial->Key().value();
  };
  const char* inputs[] = {"input", "bin/helper", "elsewhere/script.py", "elsewhere/tables/one",
                          "header"};
  for (const char* input : inputs) Put(input, "old", 0700);
  Put("elsewhere/script.py", "old");
  Put("header", "old");
  uint64_t before = key(1);
  Put("log", "more");
  Put("bin/helper", "old", 0700);
  EXPECT_EQ(key(1), before);
  EXPECT_NE(key(2), before);
  for (const char* input : inputs) {
    std::ofstream(root_ / input) << "new";
    const uint64_t after = key(1);
    EXPECT_NE(std::exchange(before, after), after) << input;
  }
}

TEST_F(CommandTest, WhatItsWordsTellAProgramToReadChangesTheEnvironment) {
  Put("main.c", "#include <a.h>\n#include <b.h>\n#include <c.h>\n");
  Put("other/f.c", "#include \"f.h\"\n");
  Put("v1/a.h", "#include \"deep/d.h\"\n");
  const char* inputs[] = {"v1/deep/d.h", "system/b.h", "cpath/c.h", "other/f.h",
                          "lib/libg.a",  "data",       "flags"};
  for (const char* input : inputs) Put(input, "old");
  const auto environment = [&] {
    EXPECT_EQ(Open(fmt::format(R"(files = ["main.c"]
        environment = {{ CPATH = "{0}/cpath" }}
        compile = ["true", "-I{0}/v{{X}}", "-isystem", "{0}/system", "main.c", "{0}/other/f.c",
                   "-L{0}/lib", "-lg", "@{0}/flags"]
        run = ["sh", "-c", "cat < '{0}/data' >> '{0}/v1/log'"])",
                               root_.string())),
              OkStatus());
    return workload_->placements()[0].programs;
  };
  auto before = environment();
  Put("v1/log", "more");
  Put("v1/unused.h", "new");
  EXPECT_EQ(environment(), before);
  for (const char* input : inputs) {
    Put(input, "new");
    const auto after = environment();
    EXPECT_NE(std::exchange(before, after), after) << input;
  }
}

TEST_F(CommandTest, LookingForLibrariesRunsNoProgram) {
  Put("main.c", fmt::format("#include <fcntl.h>\nint main(void) {{ creat(\"{}/ran\", 0600); }}",
                            root_.string()));
  ASSERT_TRUE(Launcher()
                  .Run({.pipe = {{"sh", "-c", "cc main.c -o linked && cc -static main.c -o whole"}},
                        .environment = OwnEnvironment(),
                        .directory = root_})
                  ->ok());
  ASSERT_EQ(Open(fmt::format("run = [['{0}/linked'], ['{0}/whole']]", root_.string())), OkStatus());
  EXPECT_FALSE(exists(root_ / "ran"));
  EXPECT_EQ(Summary(RunCase()), "ok");
  EXPECT_TRUE(exists(root_ / "ran"));
}

TEST_F(CommandTest, ARebuiltLibraryChangesTheEnvironment) {
  Put("main.c", "int f(void); int main(void) { return f(); }");
  const auto environment = [&](int status) {
    Put("f.c", fmt::format("int f(void) {{ return {}; }}", status));
    EXPECT_TRUE(Launcher()
                    .Run({.pipe = {{"sh", "-c",
                                    "cc -shared -fPIC f.c -o libf.so && { test -e main || cc "
                                    "main.c -L. -lf -Wl,-rpath,\"$PWD\" -o main; }"}},
                          .environment = OwnEnvironment(),
                          .directory = root_})
                    ->ok());
    EXPECT_EQ(Open(fmt::format("run = ['{}/main']", root_.string())), OkStatus());
    return workload_->placements()[0].environment;
  };
  const std::string first = environment(0);
  EXPECT_EQ(environment(0), first);
  EXPECT_NE(environment(1), first);
}

TEST_F(CommandTest, ATuneTakesTheLastMetricOfEachRun) {
  ASSERT_EQ(Open(R"(run = ["printf", 'time_ns=1\ntime_ns=%s', "{X}"]
                    metric = 'time_ns=(\S+)')",
                 pb::Job::TUNE),
            OkStatus());
  EXPECT_EQ(Start()->need(), Need::kNothing);
  EXPECT_THAT(Start("2.5e3")->Time(2, {})->samples_ns, ElementsAre(2500, 2500));
  EXPECT_FALSE(Start()->Verify({})->verified);
  for (const char* bad : {"0", "-5", "nan", "inf", "1e999", "12ms"}) {
    EXPECT_EQ(Summary(*Start(bad)->Time(2, {})),
              fmt::format("run_error: the metric '{}' is not a positive finite number", bad));
  }
  EXPECT_THAT(SummaryOf("run = ['true']\nmetric = 't=(.*)'"),
              StartsWith("run_error: printed no line"));
}

TEST_F(CommandTest, WithNoMetricATuneTimesTheProcessAndVerifiesItsOutput) {
  ASSERT_EQ(Open(R"(compile = ["true"]
                    run = ["sh", "-c", "sleep 0.05; echo {X} >out"]
                    check = ["grep", "-qx", "1", "out"])",
                 pb::Job::TUNE),
            OkStatus());
  EXPECT_EQ(workload_->placements()[0].kind, Placement::Kind::kHost);
  const auto right = Start(1);
  EXPECT_EQ(right->need(), Need::kHost);
  Finish(*right);
  const Step timed = right->Time(1, {}).value();
  EXPECT_GE(timed.samples_ns.at(0), 50e6);
  EXPECT_EQ(timed.device.count(), timed.samples_ns[0]);
  EXPECT_TRUE(right->Verify({})->verified);
  const auto wrong = Start(2);
  Finish(*wrong);
  EXPECT_EQ(Summary(*wrong->Verify({})), "wrong_result: exited with status 1");
}

TEST_F(CommandTest, OnlyRunStagesHoldTheGpuAndACaseSeesOnlyItsCard) {
  Variables variables;
  variables.UseStandIn("gfx942,gfx1201");
  constexpr const char* kJob = R"(
      device = "GPU"
      cases_per_gpu = 3
      compile = ["true"]
      run = ["sh", "-c", "echo {arch} $ROCR_VISIBLE_DEVICES ${CUDA_VISIBLE_DEVICES-none} >seen"]
      check = ["grep", "-x", "gfx1201.* 1 none", "seen"])";
  ASSERT_EQ(Open(kJob), OkStatus());
  ASSERT_EQ(workload_->placements().size(), 2);
  EXPECT_EQ(workload_->placements()[1].shares, 3);
  const auto trial = workload_->Start(0, 1, {});
  for (const Need need : {Need::kHost, Need::kDevice, Need::kHost}) {
    ASSERT_EQ(trial->need(), need);
    EXPECT_EQ(Summary(trial->RunStage({}).value()), "ok");
  }
  EXPECT_EQ(trial->need(), Need::kNothing);

  ASSERT_EQ(Open(kJob, pb::Job::TUNE), OkStatus());
  EXPECT_EQ(workload_->placements()[1].shares, 1);
  variables.UseStandIn("");
  EXPECT_THAT(SummaryOf(kJob), StartsWith("the job needs a GPU"));
}

TEST_F(CommandTest, EveryCaseOfTheGzipExamplePasses) {
  ASSERT_EQ(OpenFile("examples/gzip-round-trip/job.toml", pb::Job::SWEEP), OkStatus());
  const Space space = SpaceOf(draft_.job, 0).value();
  ASSERT_EQ(space.size(), 189);
  for (Index index = 0; index < space.size(); ++index) {
    EXPECT_EQ(Summary(Finish(*workload_->Start(0, 0, space.ConfigAt(index)))), "ok") << index;
  }
}

TEST_F(CommandTest, TheFlagExampleCatchesFastMath) {
  ASSERT_EQ(OpenFile("examples/compiler-flags/job.toml", pb::Job::TUNE), OkStatus());
  const auto summary = [&](const std::string& math) {
    const auto trial =
        workload_->Start(0, 0, {{"LEVEL", "-O3"}, {"UNROLL", "-funroll-loops"}, {"MATH", math}});
    Finish(*trial);
    return Summary(trial->Time(1, {}).value());
  };
  EXPECT_EQ(summary("-fno-math-errno"), "ok");
  EXPECT_THAT(summary("-ffast-math"), StartsWith("wrong_result"));
}

}  // namespace
}  // namespace winnow
