#include <string>
#include <utility>

#include "proto/convert.h"
#include "test/job_file/fixture.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using JobFile = ReaderTest;
using Texts = std::vector<std::pair<std::string, std::string>>;

// The first TOML block of a page.
std::string Example(const Path& page) {
  const std::string text = ReadFile(page, 1 << 20).value();
  const size_t start = text.find("```toml") + 7;
  return text.substr(start, text.find("```", start) - start);
}

TEST_F(JobFile, TheManualsExamplesLoad) {
  Write("matmul", "");
  ASSERT_EQ(Read(Example("docs/jobs.md")), "ok");
  EXPECT_EQ(draft_.job.name(), "blocked-matmul");
  EXPECT_EQ(draft_.job.problems(0).name(), "N=48");
  EXPECT_EQ(draft_.job.problems(1).name(), "large");
  EXPECT_EQ(Configs(0).size(), 8);
  EXPECT_EQ(Configs(1).size(), 12);

  Write("scale.cu", "");
  ASSERT_EQ(Read(Example("docs/kernel-jobs.md")), "ok");
  EXPECT_EQ(draft_.job.subject(), "scale");
}

TEST_F(JobFile, ParametersKeepTheFilesOrderAndTheirTypes) {
  ASSERT_EQ(Read("\xef\xbb\xbf[parameters]\r\nZ = [2, 1, 2]\r\nA = \"[0.5]\"\r\nM = true\r\n"
                 "B = ['x y']\r\n[command]"),
            "ok");
  EXPECT_THAT(Configs(), ElementsAre("Z=2 A=0.5 M=True B=x y", "Z=1 A=0.5 M=True B=x y"));
  EXPECT_EQ(draft_.job.name(), directory_.filename());
  EXPECT_EQ(draft_.job.problems(0).name(), directory_.filename());
}

TEST_F(JobFile, ALongRangeTakesNoRoom) {
  ASSERT_EQ(Read("parameters.I = 'range(10**8)'\n[command]"), "ok");
  EXPECT_LT(draft_.job.ByteSizeLong(), 100);
  EXPECT_EQ(*SpaceOf(draft_.job, 0)->Count(), 100'000'000);
}

TEST_F(JobFile, MistakesNameTheirLineAndRemedy) {
  for (const auto& [text, error] :
       Texts{{"\nconstraint = []",
              "job.toml:2: constraint: unknown key; did you mean 'constraints'?"},
             {"constraints = [\n'A > 0',\n'AA > 0']\nparameters.A = [1]",
              "job.toml:3: constraints: in \"AA > 0\": unknown name 'AA'; did you mean 'A'?"},
             {"constraints = ['A > 0']\nparameters.A = ['x']",
              "job.toml:1: constraints: in \"A > 0\""},
             {"constraints = ['A > 0, A < 2']\nparameters.A = [1]", "is a list, not a condition"},
             {"[parameters]\nA = [1]\nconstraints = ['A > 1']",
              "job.toml:3: parameters.constraints: this is a setting of the job; move it above"},
             {"[[problems]]\nN = 1\nsample = 5", "job.toml:3: problems.sample: this is a setting"},
             {"[parameters]\nA = 'fast'", "job.toml:2: parameters.A: 'fast' means nothing here"},
             {"[parameters]\nA = []", "job.toml:2: parameters.A: 'A' has no values"},
             {"[parameters]\nA = [1, [2]]", "job.toml:2: parameters.A: item 2: expected a number"},
             {"[parameters]\nA = [nan]", "expected a finite number"},
             {"[parameters]\na-b = [1]", "'a-b' cannot name a parameter"},
             {"[parameters]\nA = range(3)", "job.toml:2:5: this is not valid TOML"},
             {"name = \"\\S\"", "between single quotes"},
             {"name = '\xe9'", "job.toml:1: this is not UTF-8"},
             {"[[problems]]\nM = 1\n[[problems]]\nN = 1", "job.toml:3: problems: 'M' is missing"},
             {"problems = [{name='p', M=1}, {name='p', M=2}]", "two different problems"},
             {"problems = [{A=1}]\nparameters.A = [1]", "'A' is a parameter too"},
             {"problems = 'absent.csv'", "job.toml:1: problems: cannot open absent.csv"},
             {"sample = 0", "job.toml:1: sample: it must be at least 1"},
             {"tolerated_timeout_rate = 2", "write 0.02 for 2%"},
             {"[kernel]", "exactly one table that says what to run: [kernel] or [command]"}}) {
    EXPECT_THAT(Read(text + "\n[command]"), HasSubstr(error));
  }
}

TEST_F(JobFile, AnAbsurdlyDeepKeyIsRefused) {
  std::string key = "a";
  for (int i = 0; i < 200'000; ++i) key += ".a";
  EXPECT_THAT(Read(key + " = 1"), HasSubstr("over 32 parts"));
}

TEST_F(JobFile, WhatWouldNotFitIsRefused) {
  const auto many = [](int count, const char* line) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(line), i);
    return text;
  };
  EXPECT_THAT(Read("constraints = [" + many(1001, "'{} >= 0',") + "]\n[command]"),
              HasSubstr("at most 1000 constraints"));
  const auto sum = [&](int operations) {
    return Read("constraints = ['1" + many(operations, "+{}") + "']\n[command]");
  };
  EXPECT_EQ(sum(400), "ok");
  EXPECT_THAT(sum(401), HasSubstr("over 400 operations"));
  EXPECT_THAT(Read("[command]\n" + many(10'001, "k{} = 1\n")), HasSubstr("at most 10000 keys"));
  EXPECT_THAT(
      Read("[parameters]\n" + many(7, "P{} = \"['x' * 999_000 + str(i) for i in range(24)]\"\n") +
           "[command]"),
      HasSubstr("job.toml:7: parameters.P5: the parameters list over"));
}

TEST_F(JobFile, ASampleIsSeededAndObeysConstraints) {
  const std::string job =
      "sample = 50\nconstraints = 'I % 2 == 1'\nparameters.I = 'range(10**9)'\n";
  ASSERT_EQ(Read(job + "[command]"), "ok");
  const auto first = draft_.job.problems(0).only();
  EXPECT_EQ(first.size(), 50);
  for (const Index index : first) EXPECT_EQ(index % 2, 1);
  ASSERT_EQ(Read(job + "[command]"), "ok");
  EXPECT_THAT(draft_.job.problems(0).only(), testing::ElementsAreArray(first));
  ASSERT_EQ(Read(job + "sample_seed = 1\n[command]"), "ok");
  EXPECT_NE(draft_.job.problems(0).only(0), first[0]);
}

TEST_F(JobFile, CasesReadTheSameHoweverTheyWereSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("N\tmode\r\n8\ta b\r\n4\tc\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "N,mode\n8,a b\n4,c", "\xef\xbb\xbfN;mode\r\n8;a b\r\n4;c\r\n", "N|mode\r8|a b\r4|c\r",
           utf16,
           "Weekly cases\n\n# by hand, mostly\n\"N\", \"mode\"\n 8 , \"a b\"\n,\n4,c\n8,a b\n",
           "Cases,,,\n,N,mode,\n,8,a b,\n,N,mode,\n,4,c,\n", "sep=;\nN;mode\n8;a b\n4;c\n",
           "{\"N\": 8, \"mode\": \"a b\"}\n\n{\"mode\": \"c\", \"N\": 4}\n",
           R"([{"N": 8, "mode": "a b"},
               {"config": {"N": 4, "mode": "c"}, "x": 1}])"}) {
    Write("cases.txt", text);
    ASSERT_EQ(Read("cases = 'cases.txt'\nconstraints = ['N % 4 == 0']\n[command]"), "ok") << text;
    EXPECT_THAT(Configs(), ElementsAre("N=8 mode=a b", "N=4 mode=c")) << text;
  }
}

TEST_F(JobFile, LabelsThatLookLikeNumbersStayAsTyped) {
  Write("c.csv", "id,code\n12e4,007\nab1f,010\n");
  ASSERT_EQ(Read("cases = 'c.csv'\n[command]"), "ok");
  EXPECT_THAT(Configs(), ElementsAre("id=12e4 code=007", "id=ab1f code=010"));
}

TEST_F(JobFile, DoubtfulSheetsAreRefused) {
  for (const auto& [text, error] :
       Texts{{"", "does not begin with a header"},
             {"8,4\n2,1\n", "does not begin with a header"},
             {"tile size,mode\nsmall,fast\nbig,slow\n", "does not begin with a header"},
             {"M,N\n", "has no rows"},
             {"M,M\n1,2\n", "two columns are named 'M'"},
             {"M,N\n1,2\n3\n", "c.csv:3: the row has no value for 'N'"},
             {"M,N\n1,2\n3,\n", "c.csv:3: the row has no value for 'N'"},
             {"M,N\n-,-\n1,2\n", "c.csv:2: the row has no value for 'M', but '-'"},
             {"M,N\n1,#DIV/0!\n", "c.csv:2: the row has no value for 'N', but '#DIV/0!'"},
             {"M,N\n1,024,2\n", "c.csv:2: '2' is in column 3"},
             {"M,N\n1,2\n\"1,024\",2\n", "c.csv:3: '1,024' under 'M' can be read in two ways"},
             {"M;N\n0,5;2\n", "c.csv:2: '0,5' under 'M' can be read in two ways"},
             {"M\tN\n0,5\t2\n", "can be read in two ways"},
             {"op,N\na,1\nb,2\nTotal,3\n", "c.csv:4: this row adds up the others"},
             {"M;N\n1.024;2\n", "can be read in two ways"},
             {"V\n1.1\n1.10\n", "c.csv:3: 1.10 is the same number as 1.1"},
             {"M,N\n1,2\n\"3,4\n5,6\n", "c.csv:3: a quote is out of place"},
             {"{\"M\": 1}\n{\"M\": }", "c.csv:2: this is not valid JSON"},
             {"{\"M\": 1}\n{\"N\": 1}", "c.csv:2: 'M' is missing"},
             {"{\"M\": 1}\n{\"M\": null}", "c.csv:2: 'M' is null"},
             {std::string(100'000, '['), "nested over 1023 deep"},
             {"M" + std::string(20'000, ',') + "N\n1\n",
              "c.csv:1: a row can have at most 16384 cells"},
             {"[{\"M\": 1},\n{\"M\": 2}\n{\"M\": 3}]", "c.csv:3: this is not valid JSON"},
             {"{\"M\": 1}\n{\"M\": 1, \"M\": 2}", "c.csv:2: this row has a name"}}) {
    Write("c.csv", text);
    EXPECT_THAT(Read("cases = 'c.csv'\n[command]"), HasSubstr(error));
  }
}

TEST_F(JobFile, CasesAreCrossedWithParametersThatHaveNoColumn) {
  const std::string job = "cases = 'c.csv'\n[parameters]\nO = [0, 2]\nN = 'range(9)'\n[command]";
  Write("c.csv", "n\n8\n4.0\n");
  ASSERT_EQ(Read(job), "ok");
  EXPECT_THAT(Configs(), ElementsAre("O=0 N=8", "O=2 N=8", "O=0 N=4", "O=2 N=4"));
  Write("c.csv", "N\n8\n9\n");
  EXPECT_THAT(Read(job), HasSubstr("c.csv:3: '9' is not a value of 'N'"));
  Write("c.csv", "NN\n8\n");
  EXPECT_THAT(Read(job), HasSubstr("did you mean 'N'?"));
}

TEST_F(JobFile, ProblemsComeFromASheet) {
  Write("shapes.csv", "Name,M,type\n1.50,512,f16\ntall,64,f32\ntall,64,f32\n");
  ASSERT_EQ(Read("problems = 'shapes.csv'\n[command]"), "ok");
  ASSERT_EQ(draft_.job.problems_size(), 2);
  EXPECT_EQ(draft_.job.problems(0).name(), "1.50");
  EXPECT_EQ(draft_.job.problems(1).name(), "tall");
  EXPECT_EQ(FromProto(draft_.job.problems(0).variables()),
            (Bindings{{"M", int64_t{512}}, {"type", std::string("f16")}}));
  Write("shapes.csv", "M,N\n1,2\nTotal,2\n");
  EXPECT_THAT(Read("problems = 'shapes.csv'\n[command]"),
              HasSubstr("shapes.csv:3: 'M' is 'Total'"));
}

TEST_F(JobFile, FilesStayInsideTheJobsDirectory) {
  Write("src/deep/a.cc", "");
  Write(".winnow/access/client.json", "");
  ASSERT_EQ(Read("command.files = ['./src/']"), "ok");
  EXPECT_THAT(FileNames(), ElementsAre("src/deep/a.cc"));
  ASSERT_EQ(Read("command.files = ['.']"), "ok");
  EXPECT_THAT(FileNames(), ElementsAre("job.toml", "src/deep/a.cc"));
  EXPECT_THAT(Read("command.files = ['src/../../x']"), HasSubstr("not inside"));
  EXPECT_THAT(Read("command.files = ['b.cc']"),
              HasSubstr("job.toml:1: command.files: cannot read"));
}

}  // namespace
}  // namespace winnow
