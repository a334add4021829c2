#include "core/expression.h"

#include <gmock/gmock.h>

#include <string>

#include "core/duration.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The value, or the message.
std::string Outcome(const std::string& text) {
  const auto expression = Expression::Parse(text);
  const auto value = expression.ok() ? expression->Evaluate({}) : expression.status();
  EXPECT_TRUE(value.ok() || IsBadInput(value.status()));
  return value.ok() ? ToString(*value) : Message(value.status());
}

std::string Repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Expression, RunsNoCode) {
  EXPECT_THAT(Outcome("__import__('os')"), HasSubstr("unknown function '__import__'"));
  EXPECT_THAT(Outcome("().__class__"), HasSubstr("no attributes"));
  EXPECT_THAT(Outcome("(lambda: 1)()"), HasSubstr("unexpected 'lambda'"));
}

TEST(Expression, ExplainsHabitsFromC) {
  EXPECT_THAT(Outcome("1 && 2"), HasSubstr("at column 3; write 'and'"));
  EXPECT_THAT(Outcome("!1"), HasSubstr("write 'not'"));
  EXPECT_THAT(Outcome("A = 1"), HasSubstr("write '=='"));
  EXPECT_THAT(Outcome("1 ? 2 : 3"), HasSubstr("A if CONDITION else B"));
  EXPECT_THAT(Outcome("010"), HasSubstr("begins with a zero"));
  EXPECT_THAT(Outcome("16u"), HasSubstr("'16u' is not a number"));
  EXPECT_THAT(Outcome("1 ≤ 2"), HasSubstr("not plain ASCII"));
  EXPECT_THAT(Outcome("(1 + 2"), HasSubstr("ends too soon; expected ')'"));
  EXPECT_THAT(Outcome("any()"), HasSubstr("does not take 0 arguments"));
  EXPECT_THAT(Outcome("cell(1.5)"), HasSubstr("did you mean 'ceil'?"));
}

TEST(Expression, OverflowIsAnError) {
  EXPECT_EQ(Outcome("2**62 + (2**62 - 1)"), "9223372036854775807");
  for (const char* text : {"2**63", "2**62 * 2", "1 << 63", "(-2)**63 // -1", "abs((-2)**63)",
                           "-((-2)**63)", "int(1e19)", "sum([2**62, 2**62])", "3**9999999999"}) {
    EXPECT_THAT(Outcome(text), HasSubstr("64-bit")) << text;
  }
  EXPECT_THAT(Outcome("9223372036854775808"), HasSubstr("out of range"));
  EXPECT_THAT(Outcome("1e308 * 10"), HasSubstr("too large"));
}

TEST(Expression, RefusesWhatIsPastItsLimits) {
  EXPECT_EQ(Outcome(Repeated("(", 60) + "1" + Repeated(")", 60)), "1");
  EXPECT_EQ(Outcome(Repeated("0 or ", 20'000) + "5"), "5");
  for (const char* opener :
       {"(", "[", "-", "not ", "2**", "1 if 1 else ", "abs(", "[1][", "1 in {", "[1 for i in "}) {
    EXPECT_THAT(Outcome(Repeated(opener, 10'000) + "1"), HasSubstr("nested over 60")) << opener;
  }
  EXPECT_THAT(Outcome(Repeated("1+", 100'000) + "1"), HasSubstr("over 400 operations"));
  EXPECT_THAT(Outcome("[1" + Repeated(" for i in [1]", 9000) + "]"), HasSubstr("over 400"));
  EXPECT_THAT(Outcome(Repeated(" ", 300'000)), HasSubstr("over 256 KiB"));
  for (const char* text :
       {"[0] * 10**12", "'a' * 10**12", "list(range(10**12))", "[i for i in range(10**12)]"}) {
    EXPECT_THAT(Outcome(text), HasSubstr("over 1,000,000 items")) << text;
  }
  for (const char* text : {"sum(range(10**18))", "[i for i in range(10**18) if i < 0]",
                           "[[i] * 10**6 for i in range(10**5)]"}) {
    EXPECT_THAT(Outcome(text), HasSubstr("steps or 128 MiB")) << text;
  }
}

TEST(Expression, KnowsItsNames) {
  const Expression expression = *Expression::Parse("[i * TILE for i in range(N) if i < TILE][i]");
  EXPECT_THAT(expression.names(), ElementsAre("N", "TILE", "i"));
  const std::string known[] = {"N", "TILES", "i"};
  EXPECT_THAT(Message(expression.CheckNames(known)), HasSubstr("'TILE'; did you mean 'TILES'?"));
  EXPECT_TRUE(IsName("_x1"));
  for (const char* text : {"", "1x", "in", "True", "a b", " a", "a-b"}) EXPECT_FALSE(IsName(text));
}

TEST(Expression, ARangeStaysLazy) {
  const Series series = *Expression::Parse("range(10, 10**15, 5)")->EvaluateList({});
  EXPECT_EQ(series.size(), 199'999'999'999'998);
  EXPECT_EQ(series[3], Value(int64_t{25}));
  EXPECT_EQ(series.Find(25.0), 3);
  EXPECT_EQ(series.Find(int64_t{26}), std::nullopt);
}

TEST(Expression, AnIntegerMayBeAWholeFloat) {
  const Expression quarter = *Expression::Parse("N / 4");
  EXPECT_EQ(*quarter.EvaluateInteger({{"N", int64_t{8}}}), 2);
  EXPECT_THAT(Message(quarter.EvaluateInteger({{"N", int64_t{9}}}).status()), HasSubstr("2.25"));
}

TEST(Duration, NeedsAUnitAndASaneSize) {
  using namespace std::chrono_literals;
  EXPECT_EQ(*ParseDuration("250ms"), 250ms);
  EXPECT_EQ(*ParseDuration("1.5h"), 90min);
  EXPECT_EQ(*ParseDuration("1h 30m"), 90min);
  EXPECT_EQ(*ParseDuration("10 Min"), 10min);
  for (const char* text : {"", "30", "0s", "-1s", "inf", "9999999h", "soon"}) {
    EXPECT_TRUE(IsBadInput(ParseDuration(text).status())) << text;
  }
}

}  // namespace
}  // namespace winnow
