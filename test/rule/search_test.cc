#include "core/search.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/space.h"

namespace winnow {
namespace {

// `parameters` of them, named A, B, ..., each from 0 to `values` - 1.
Space Grid(int parameters, uint64_t values, const std::vector<std::string>& constraints = {}) {
  std::vector<Parameter> list;
  for (int i = 0; i < parameters; ++i) {
    list.push_back({std::string(1, 'A' + i), Series(Series::Range{.count = values})});
  }
  return Space::Create(list, constraints).value();
}

// A bowl around (3, 3, ...), in which an odd A fails unless it is 3.
std::optional<double> Bowl(const Space& space, Index config) {
  const std::vector<uint32_t> positions = space.PositionsAt(config);
  if (positions[0] % 2 == 1 && positions[0] != 3) return std::nullopt;
  double time_ns = 100;
  for (const uint32_t position : positions) time_ns += 10 * std::abs(position - 3.0);
  return time_ns;
}

std::vector<Index> Proposals(const Space& space, Search& search, size_t batch, size_t most) {
  std::vector<Index> proposed;
  while (proposed.size() < most) {
    const std::vector<Index> next = search.Next(batch).value();
    for (const Index config : next) search.Observe(config, Bowl(space, config));
    proposed.insert(proposed.end(), next.begin(), next.end());
    if (next.size() < batch) break;
  }
  return proposed;
}

TEST(Search, ProposesEachAllowedConfigOnce) {
  const Space space = Grid(3, 24, {"A >= B"});
  Search search(space, {}, 1);
  search.Observe(0, 100);
  std::vector<Index> proposed = Proposals(space, search, 700, SIZE_MAX);
  proposed.push_back(0);
  std::ranges::sort(proposed);
  EXPECT_EQ(proposed, space.Sample(space.size(), 0).value());
}

TEST(Search, StaysInItsPool) {
  const Space space = Grid(3, 30);
  std::vector<Index> pool;
  for (Index config = 0; config < space.size(); config += 5) pool.push_back(config);
  Search search(space, pool, 1);
  std::vector<Index> proposed = Proposals(space, search, 500, SIZE_MAX);
  std::ranges::sort(proposed);
  EXPECT_EQ(proposed, pool);
}

TEST(Search, FollowsItsSeed) {
  const Space space = Grid(4, 8);
  const auto proposals = [&](uint64_t seed) {
    Search search(space, {}, seed);
    return Proposals(space, search, 10, 50);
  };
  EXPECT_EQ(proposals(1), proposals(1));
  EXPECT_NE(proposals(1), proposals(2));
}

TEST(Search, FindsTheBestOfAHundredMillionInAThousandTries) {
  const Space space = Grid(8, 10, {"B + C < 15"});
  Search search(space, {}, 1);
  EXPECT_THAT(Proposals(space, search, 25, 1000), testing::Contains(33'333'333));
}

}  // namespace
}  // namespace winnow
