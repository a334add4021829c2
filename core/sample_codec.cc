#include "core/sample_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/statistics.h"

namespace winnow {
namespace {

// A sample is a centre plus a whole number of ticks, and a tick is so many parts of a nanosecond.
// Timers count whole nanoseconds, but a sample may be a batch's time over its launches. The last
// choice is the picosecond, which fits anything.
constexpr std::array<double, 11> kParts = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1000};
// A batch's size is chosen from the samples before it, so the first few may lie between ticks.
constexpr size_t kMostApart = 3;
constexpr int kMostOrder = 62;

// Numbers as exponential Golomb codes, most significant bit first.
class BitWriter {
 public:
  static int Length(uint64_t number, int order) {
    return 2 * std::bit_width((number >> order) + 1) - 1 + order;
  }

  void Put(uint64_t number, int order = 0) {
    const uint64_t head = (number >> order) + 1;
    PutBits(0, std::bit_width(head) - 1);
    PutBits(head, std::bit_width(head));
    PutBits(number, order);
  }

  std::string Finish() && { return std::move(bytes_); }

 private:
  void PutBits(uint64_t bits, int count) {
    for (; count > 0; --count, ++used_) {
      if (used_ % 8 == 0) bytes_.push_back(0);
      bytes_.back() |= ((bits >> (count - 1)) & 1) << (7 - used_ % 8);
    }
  }

  std::string bytes_;
  size_t used_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  uint64_t Get(int order = 0) {
    int zeros = 0;
    while (zeros < 64 && GetBits(1) == 0) ++zeros;
    if (zeros + order >= 64) {
      damaged_ = true;
      return 0;
    }
    const uint64_t head = (uint64_t{1} << zeros) | GetBits(zeros);
    return (head - 1) << order | GetBits(order);
  }

  bool damaged() const { return damaged_ || used_ > 8 * bytes_.size(); }

 private:
  uint64_t GetBits(int count) {
    uint64_t bits = 0;
    for (; count > 0; --count, ++used_) {
      const uint8_t byte = used_ / 8 < bytes_.size() ? bytes_[used_ / 8] : 0;
      bits = bits << 1 | ((byte >> (7 - used_ % 8)) & 1);
    }
    return bits;
  }

  std::string_view bytes_;
  size_t used_ = 0;
  bool damaged_ = false;
};

// GPU runtimes report times in floats, and a sample is the difference of a few of them.
bool Same(double a_ns, double b_ns) { return std::abs(a_ns - b_ns) <= b_ns * 0x1p-22; }

void PutTime(BitWriter& writer, uint64_t ps) {
  writer.Put(ps / 1000, 14);
  writer.Put(ps % 1000);
}

double GetTime(BitReader& reader) {
  const auto whole_ns = static_cast<double>(reader.Get(14));
  return whole_ns + ToNanoseconds(reader.Get());
}

uint64_t ZigZag(int64_t number) { return static_cast<uint64_t>(number) << 1 ^ (number >> 63); }
int64_t UnZigZag(uint64_t code) { return static_cast<int64_t>(code >> 1 ^ -(code & 1)); }

int BestOrder(std::span<const uint64_t> codes) {
  const auto length = [&](int order) {
    return std::transform_reduce(codes.begin(), codes.end(), size_t{0}, std::plus(),
                                 [&](uint64_t code) { return BitWriter::Length(code, order); });
  };
  const int widest = std::min<int>(std::bit_width(std::ranges::max(codes)), kMostOrder);
  int best = 0;
  for (int order = 1; order <= widest; ++order) {
    if (length(order) < length(best)) best = order;
  }
  return best;
}

std::string Encode(std::span<const double> samples_ns, size_t apart) {
  BitWriter writer;
  writer.Put(samples_ns.size() - 1, 2);
  writer.Put(apart);
  for (const double sample : samples_ns.first(apart)) PutTime(writer, ToPicoseconds(sample));
  samples_ns = samples_ns.subspan(apart);

  std::vector<double> ordered(samples_ns.begin(), samples_ns.end());
  std::ranges::sort(ordered);
  double centre_ns = ordered[ordered.size() / 2];
  if (Same(std::round(centre_ns), centre_ns)) centre_ns = std::round(centre_ns);
  const uint64_t centre_ps = ToPicoseconds(centre_ns);
  PutTime(writer, centre_ps);

  const auto units = [&](double sample, double parts) {
    return std::llround(std::clamp((sample - centre_ns) * parts, -0x1p61, 0x1p61));
  };
  const auto* parts = std::find_if(kParts.begin(), kParts.end() - 1, [&](double candidate) {
    return std::ranges::all_of(samples_ns, [&](double sample) {
      return Same(centre_ns + static_cast<double>(units(sample, candidate)) / candidate, sample);
    });
  });
  int64_t tick = 0;
  for (const double sample : samples_ns) tick = std::gcd(tick, units(sample, *parts));
  writer.Put(tick, 4);
  if (tick == 0) return std::move(writer).Finish();

  std::vector<uint64_t> codes;
  codes.reserve(samples_ns.size());
  for (const double sample : samples_ns) codes.push_back(ZigZag(units(sample, *parts) / tick));
  const int order = BestOrder(codes);
  writer.Put(parts - kParts.begin());
  writer.Put(order, 1);
  for (const uint64_t code : codes) writer.Put(code, order);
  return std::move(writer).Finish();
}

}  // namespace

std::string EncodeSamples(std::span<const double> samples_ns) {
  std::string shortest;
  for (size_t apart = 0; apart <= kMostApart && apart < samples_ns.size(); ++apart) {
    std::string bytes = Encode(samples_ns, apart);
    if (apart == 0 || bytes.size() < shortest.size()) shortest = std::move(bytes);
  }
  return shortest;
}

StatusOr<std::vector<double>> DecodeSamples(std::string_view bytes) {
  std::vector<double> samples_ns;
  if (bytes.empty()) return samples_ns;
  const auto damaged = [] { return Broken("stored samples are damaged"); };
  BitReader reader(bytes);
  const uint64_t last = reader.Get(2);
  const uint64_t apart = reader.Get();
  if (last >= kMostSamples || apart > last) return damaged();
  while (samples_ns.size() < apart) samples_ns.push_back(GetTime(reader));

  const double centre_ns = GetTime(reader);
  const auto tick = static_cast<double>(reader.Get(4));
  const uint64_t parts = tick == 0 ? 0 : reader.Get();
  const uint64_t order = tick == 0 ? 0 : reader.Get(1);
  if (parts >= kParts.size() || order > kMostOrder) return damaged();
  while (samples_ns.size() <= last && !reader.damaged()) {
    const int64_t ticks = tick == 0 ? 0 : UnZigZag(reader.Get(static_cast<int>(order)));
    const double sample = centre_ns + static_cast<double>(ticks) * tick / kParts[parts];
    samples_ns.push_back(std::max(sample, 0.0));
  }
  if (reader.damaged()) return damaged();
  return samples_ns;
}

}  // namespace winnow
