#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "test/fuzz/targets.h"

namespace winnow::fuzz {
namespace {

constexpr int kMutants = 100;

class Reader : public testing::TestWithParam<Target> {};

TEST_P(Reader, AcceptsItsSeeds) {
  for (const std::string& seed : SeedsOf(GetParam())) EXPECT_TRUE(GetParam().run(seed)) << seed;
}

TEST_P(Reader, KeepsItsPromisesOnMutants) {
  const std::vector<std::string> seeds = SeedsOf(GetParam());
  std::mt19937 random(1);
  for (int count = 0; count < kMutants; ++count) {
    std::string input = seeds[count % seeds.size()];
    for (int changes = 0; changes <= count % 3; ++changes) Mutate(input, random);
    ASSERT_NO_THROW(GetParam().run(input)) << absl::CEscape(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Reader, testing::ValuesIn(Targets().begin(), Targets().end()),
                         [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace winnow::fuzz
