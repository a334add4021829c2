// Statistics, and how they and the samples are stored.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/sample_codec.h"
#include "core/statistics.h"
#include "proto/measurement.h"

namespace winnow {
namespace {

using testing::DoubleNear;
using testing::FieldsAre;
using testing::Pointwise;

std::vector<double> RoundTrip(const std::vector<double>& samples_ns) {
  return DecodeSamples(EncodeSamples(samples_ns)).value();
}

TEST(Statistics, Summarizes) {
  EXPECT_THAT(Summarize({{9, 1, 4, 2}}), FieldsAre(4, 1, 3, 4, 9, DoubleNear(3.559, 1e-3)));
  EXPECT_THAT(Summarize({{7}}), FieldsAre(1, 7, 7, 7, 7, 0));
  EXPECT_THAT(Summarize({}), FieldsAre(0, 0, 0, 0, 0, 0));
}

TEST(Statistics, MedianIntervalHasTheRanksOfTheSignTest) {
  std::vector<double> ranks = {1, 2, 3, 4, 5};
  EXPECT_THAT(MedianInterval(ranks), FieldsAre(-INFINITY, INFINITY));
  ranks.push_back(6);
  EXPECT_THAT(MedianInterval(ranks), FieldsAre(1, 6));
  while (ranks.size() < 100) ranks.push_back(ranks.size() + 1);
  EXPECT_THAT(MedianInterval(ranks), FieldsAre(40, 61));
}

TEST(SampleCodec, WholeNanosecondsComeBackExactly) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const uint64_t tick = 1 + random() % 100;
    std::vector<double> samples_ns(random() % 40);
    for (double& sample : samples_ns) sample = tick * (random() >> (29 + random() % 35));
    EXPECT_EQ(RoundTrip(samples_ns), samples_ns) << "trial " << trial;
  }
}

TEST(SampleCodec, AnyOtherSampleComesBackToAPicosecondOrAFloat) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> samples_ns(1 + random() % 9);
    for (double& sample : samples_ns) sample = std::pow(10, trial % 10) * (1 + random() * 0x1p-64);
    const std::vector<double> back = RoundTrip(samples_ns);
    ASSERT_EQ(back.size(), samples_ns.size());
    for (size_t i = 0; i < back.size(); ++i) {
      EXPECT_NEAR(back[i], samples_ns[i], 0.001001 + samples_ns[i] * 0x1p-22);
    }
  }
}

TEST(SampleCodec, AHeatOfAMicrosecondKernelTakesATenthOfItsDebugColumn) {
  struct Timer {
    double tick_ns;
    int launches;            // In each sample but the first.
    double overhead_ns = 0;  // Taken off each batch.
  };
  for (const auto [tick_ns, batch, overhead_ns] :
       {Timer{40, 1}, Timer{32, 1}, Timer{32, 8, 10048 / 3.0}}) {
    std::mt19937_64 random(3);
    std::normal_distribution<> noise(1, 0.01);
    size_t encoded = 0;
    size_t column = 0;
    for (int config = 0; config < 100; ++config) {
      std::vector<double> samples_ns;
      std::vector<double> samples_ms;
      for (int i = 0; i < kFullBudget; ++i) {
        const double ns = (5000 + 100 * config) * noise(random) * (i == 0 ? 2 : 1);
        const int launches = i == 0 ? 1 : batch;
        const double batch_ms = std::round((ns * launches + overhead_ns) / tick_ns) * tick_ns / 1e6;
        samples_ms.push_back(
            std::stod(fmt::format("{:e}", (batch_ms - overhead_ns / 1e6) / launches)));
        samples_ns.push_back((static_cast<float>(batch_ms) * 1e6 - overhead_ns) / launches);
      }
      EXPECT_THAT(RoundTrip(samples_ns), Pointwise(DoubleNear(0.005), samples_ns));
      encoded += EncodeSamples(samples_ns).size();
      column += fmt::format("[{}]", fmt::join(samples_ms, ", ")).size();
    }
    fmt::print("{} ns ticks, {} launches a sample: {} bytes against {}\n", tick_ns, batch, encoded,
               column);
    EXPECT_LE(10 * encoded, column);
  }
}

TEST(SampleCodec, RefusesBytesCutShort) {
  const std::string bytes = EncodeSamples({{12520, 12480, 12440, 99000, 12480}});
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeSamples(bytes.substr(0, size)).ok()) << size;
  }
  EXPECT_FALSE(DecodeSamples(std::string(40, '\0')).ok());
}

TEST(Measurement, AHeatKeepsItsSamplesOnlyWhenFull) {
  Heat heat{.index = 7,
            .samples_ns = {900, 100.5, 1000},
            .stopped_early = true,
            .reference_ns = 50,
            .slowdown = 1.2,
            .doubt = 0.257};
  heat.summary = Summarize(heat.samples_ns);
  EXPECT_EQ(ToAttempt(heat, false).samples(), "");
  EXPECT_EQ(DecodeSamples(ToAttempt(heat, true).samples()).value(), heat.samples_ns);
  EXPECT_THAT(
      ToEntry(7, ToAttempt(heat, false)),
      FieldsAre(7,
                FieldsAre(3, 100.5, 900, 666.833, 1000, DoubleNear(heat.summary.deviation, 1e-3)),
                true, 50, 0, 1.2, 0.25));
}

}  // namespace
}  // namespace winnow
