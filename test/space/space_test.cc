#include "core/space.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "core/expression.h"
#include "core/shard.h"
#include "core/split_mix.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The parameters are a, b, c and so on.
std::vector<Parameter> Parameters(const std::vector<std::string>& values) {
  std::vector<Parameter> parameters;
  for (const std::string& text : values) {
    parameters.push_back({std::string(1, 'a' + parameters.size()),
                          Expression::Parse(text).value().EvaluateList({}).value()});
  }
  return parameters;
}

Space Make(const std::vector<std::string>& values,
           const std::vector<std::string>& constraints = {}) {
  return Space::Create(Parameters(values), constraints).value();
}

StatusOr<std::vector<Index>> List(const Space& space, size_t most, uint64_t effort) {
  std::vector<Index> found;
  for (Index at = 0; at < space.size();) {
    const size_t before = found.size();
    ASSIGN_OR_RETURN(const Index next, space.Walk(at, most, effort, found));
    EXPECT_GT(next, at);
    EXPECT_LE(found.size() - before, most);
    at = next;
  }
  return found;
}

// Evaluates every constraint at every config. Nothing if that is an error.
std::optional<std::vector<Index>> Model(const Space& space, const std::vector<std::string>& texts) {
  std::vector<Expression> constraints;
  for (const std::string& text : texts) constraints.push_back(*Expression::Parse(text));
  std::vector<Index> allowed;
  for (Index index = 0; index < space.size(); ++index) {
    bool rejected = false;
    bool failed = false;
    for (const Expression& constraint : constraints) {
      const StatusOr<bool> holds = constraint.EvaluateTruth(space.ConfigAt(index));
      failed |= !holds.ok();
      rejected |= holds.ok() && !*holds;
    }
    if (failed && !rejected) return {};
    if (!rejected) allowed.push_back(index);
  }
  return allowed;
}

TEST(Space, AgreesWithTryingEveryConfig) {
  const std::vector<std::string> values = {"range(4)",        "[3]",        "[2, 0, -1]",
                                           "range(6, 0, -2)", "[0.5, 2.0]", "[False, True]"};
  const std::vector<std::string> patterns = {"? < ?",
                                             "? * ? + ? != 2",
                                             "? % ? == 0",
                                             "? != 0",
                                             "? == 0 or ? // ? < 2",
                                             "0 < ? + 1 <= ? * ?",
                                             "? in [0, 2, ? + 1]",
                                             "any(i * ? > ? for i in range(3))",
                                             "(? if ? else ? - 1) >= 0",
                                             "1 < 2"};
  int errors = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    SplitMix random(seed);
    std::vector<std::string> chosen(1 + random.Below(5));
    for (std::string& text : chosen) text = values[random.Below(values.size())];
    std::vector<std::string> constraints(random.Below(4));
    for (std::string& text : constraints) {
      text = patterns[random.Below(patterns.size())];
      for (char& c : text) c = c == '?' ? 'a' + random.Below(chosen.size()) : c;
    }
    const Space space = Make(chosen, constraints);
    const auto expected = Model(space, constraints);
    const auto listed = List(space, 1 + random.Below(9), random.Below(20));
    ASSERT_EQ(listed.ok(), expected.has_value());
    ASSERT_EQ(space.Count().ok(), expected.has_value());
    errors += expected ? 0 : 1;
    if (!expected) continue;
    EXPECT_EQ(*listed, *expected);
    EXPECT_EQ(*space.Count(), expected->size());
    EXPECT_EQ(*space.Sample(space.size(), seed), *expected);
    for (Index index = 0; index < space.size(); ++index) {
      EXPECT_EQ(*space.Allows(index), std::ranges::binary_search(*expected, index));
      EXPECT_EQ(space.IndexOf(space.ConfigAt(index)), index);
    }
  }
  EXPECT_GT(errors, 10);
  EXPECT_LT(errors, 200);
}

TEST(Space, TheFirstParameterVariesSlowest) {
  const Space space = Make({"[16, 32]", "['x', 'y', 'z']"});
  EXPECT_EQ(ToString(space.ConfigAt(1)), "a=16 b=y");
  EXPECT_THAT(space.PositionsAt(5), ElementsAre(1, 2));
  EXPECT_EQ(space.IndexOf({{"b", std::string("x")}, {"a", 32.0}}), 3);
  EXPECT_EQ(space.IndexOf({{"a", int64_t{32}}}), std::nullopt);
  EXPECT_EQ(Make({}).size(), 1);
}

TEST(Space, AnErrorCountsOnlyWhereNoConstraintRejects) {
  EXPECT_EQ(*Make({"[0, 2]", "[0, 1]"}, {"4 % a == 0", "a * b > 0"}).Count(), 1);
  EXPECT_EQ(*Make({"[0, 2]", "[0, 1]"}, {"a * b > 0", "4 % a == 0"}).Count(), 1);
  EXPECT_THAT(Message(Make({"[0, 2]", "[0, 1]"}, {"4 % a == 0", "b > 0"}).Count().status()),
              HasSubstr("in \"4 % a == 0\": division by zero, at a=0 b=1"));
}

TEST(Space, CachedListsSurviveTheFreeingOfOthers) {
  EXPECT_EQ(*Make({"range(50_000)"}, {"[a, a + 1, a + 2][1] in [3, 49_999] + [7]"}).Count(), 3);
}

TEST(Space, HugeProductsAreNeverExpanded) {
  const std::vector<std::string> values(3, "range(10**6)");
  EXPECT_EQ(*Make(values).Count(), 1'000'000'000'000'000'000);
  EXPECT_EQ(*Make(values, {"a == 5"}).Count(), 1'000'000'000'000);
  std::vector<Index> found;
  EXPECT_LT(*Make(values, {"c < 0"}).Walk(0, 10, 1000, found), 1001);
  EXPECT_THAT(Message(Space::Create(Parameters(std::vector<std::string>(4, values[0]))).status()),
              HasSubstr("over 2**62"));
}

TEST(Space, AParameterThatNoConstraintUsesIsWalkedOnce) {
  const std::vector<std::string> values = {"range(10**9)", "range(9)", "range(10**6)", "range(9)"};
  EXPECT_EQ(*Make(values, {"b < d"}).Count(), 36'000'000'000'000'000);
  const Space empty = Make(values, {"b + d < 0"});
  std::vector<Index> found;
  EXPECT_EQ(*empty.Walk(0, 1, 1000, found), empty.size());
}

TEST(Space, AConstraintThatLoopsUsesUpTheEffort) {
  std::vector<Index> found;
  EXPECT_LE(*Make({"range(100)"}, {"sum(range(a + 10**5)) < 0"}).Walk(0, 1, 1000, found), 2);
}

TEST(Space, RowsKeepTheirOrderAndObeyConstraints) {
  const Space space =
      *Space::Create(Parameters({"[1, 2, 3]", "[10, 20]"}), {"a != 2"}, {}, {2, 0, 1, 1, 0, 1});
  EXPECT_THAT(*List(space, 1, 1), ElementsAre(0, 2));
  EXPECT_EQ(ToString(space.ConfigAt(0)), "a=3 b=10");
  EXPECT_EQ(space.IndexOf({{"a", int64_t{1}}, {"b", int64_t{20}}}), 2);
  EXPECT_EQ(space.IndexOf({{"a", int64_t{1}}, {"b", int64_t{10}}}), std::nullopt);
  EXPECT_THAT(*space.Sample(5, 0), ElementsAre(0, 2));
  EXPECT_FALSE(Space::Create(Parameters({"[1]"}), {}, {}, {1}).ok());
}

TEST(Space, EachProblemHasItsOwnVariables) {
  pb::Job job;
  *job.mutable_space()->add_parameters() = ToProto(Parameters({"range(10)"})[0]);
  job.mutable_space()->add_constraints("a < N");
  for (const int64_t n : {3, 7}) *job.add_problems()->mutable_variables() = ToProto({{"N", n}});
  EXPECT_EQ(*SpaceOf(job, 1)->Count(), 7);
  EXPECT_EQ(*SpacesOf(job)->at(0).Count(), 3);
  EXPECT_EQ(*SpacesOf(job)->at(1).Count(), 7);
}

TEST(Sample, IsQuickOnHugeAndOnSparseSpaces) {
  const std::vector<std::string> values(6, "range(1000)");
  for (const std::vector<std::string>& constraints : std::vector<std::vector<std::string>>{
           {},
           {"(a + f) % 3 == 0"},
           {"a == b", "c == d", "e == f"},
           {"a == 1", "a + b == 2", "b + c == 2", "c + d == 2", "d + e == 2"}}) {
    const Space space = Make(values, constraints);
    const std::vector<Index> sample = space.Sample(100, 1).value();
    ASSERT_EQ(sample.size(), 100);
    EXPECT_EQ(std::ranges::adjacent_find(sample, std::greater_equal()), sample.end());
    for (const Index index : sample) EXPECT_TRUE(*space.Allows(index));
    EXPECT_EQ(sample, *space.Sample(100, 1));
    EXPECT_NE(sample, *space.Sample(100, 2));
  }
}

// Under b <= a, three quarters of the configs have an a in its upper half.
TEST(Sample, IsUniformWhetherItCountsOrDraws) {
  for (const int64_t side : {200, 1'000'000}) {
    const std::string values = fmt::format("range({})", side);
    const Space space = Make({values, values}, {"b <= a"});
    const auto upper = [&](Index index) { return index >= space.size() / 2; };
    EXPECT_NEAR(std::ranges::count_if(*space.Sample(4000, 3), upper), 3000, 100) << side;
  }
}

TEST(Shard, EveryIndexIsInExactlyOne) {
  for (const uint32_t shards : {1, 2, 7, 16}) {
    for (Index index = 0; index < 1000; ++index) {
      int owners = 0;
      for (uint32_t shard = 1; shard <= shards; ++shard) owners += InShard(index, shard, shards);
      ASSERT_EQ(owners, 1);
    }
  }
  EXPECT_TRUE(InShard(5, 0, 0));
}

TEST(Shard, EachGetsItsShareOfEveryValueOfEveryParameter) {
  const Space space = Make({"range(4)", "range(8)", "range(4)", "range(16)", "range(4)"});
  for (uint32_t shard = 1; shard <= 4; ++shard) {
    std::map<std::pair<size_t, uint32_t>, double> shares;
    for (Index index = 0; index < space.size(); ++index) {
      if (!InShard(index, shard, 4)) continue;
      const std::vector<uint32_t> positions = space.PositionsAt(index);
      for (size_t i = 0; i < positions.size(); ++i) {
        shares[{i, positions[i]}] += 4.0 * space.parameters()[i].values.size() / space.size();
      }
    }
    EXPECT_EQ(shares.size(), 36);
    for (const auto& [value, share] : shares) EXPECT_NEAR(share, 1, 0.12);
  }
}

}  // namespace
}  // namespace winnow
