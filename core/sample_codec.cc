#include "core/sample_codec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace winnow {
namespace {

constexpr uint64_t kPicosecondParts = 1000;
constexpr uint64_t kMostParts = 1024;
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

// Timers count whole nanoseconds, but GPU runtimes report them as milliseconds in a float, and a
// sample may be a batch's time over its launches. This finds that divisor.
uint64_t PartsOfNanosecond(std::span<const double> samples_ns) {
  for (uint64_t parts = 1; parts <= kMostParts; ++parts) {
    const bool whole = std::ranges::all_of(samples_ns, [&](double sample) {
      const double scaled = sample * static_cast<double>(parts);
      return std::abs(scaled - std::round(scaled)) <= scaled * 0x1p-23;
    });
    if (whole) return parts;
  }
  return kPicosecondParts;
}

uint64_t ZigZag(int64_t number) { return static_cast<uint64_t>(number) << 1 ^ (number >> 63); }
uint64_t UnZigZag(uint64_t code) { return code >> 1 ^ -(code & 1); }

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

}  // namespace

std::string EncodeSamples(std::span<const double> samples_ns) {
  if (samples_ns.empty()) return {};
  const uint64_t parts = PartsOfNanosecond(samples_ns);
  std::vector<int64_t> units;
  for (const double sample : samples_ns) {
    units.push_back(std::llround(std::clamp(sample * static_cast<double>(parts), 0.0, 0x1p61)));
  }
  std::vector<int64_t> ordered = units;
  std::ranges::nth_element(ordered, ordered.begin() + std::ssize(ordered) / 2);
  const int64_t centre = ordered[ordered.size() / 2];
  int64_t tick = 0;
  for (const int64_t unit : units) tick = std::gcd(tick, unit - centre);

  BitWriter writer;
  writer.Put(units.size() - 1, 2);
  writer.Put(parts - 1);
  writer.Put(centre, 14);
  writer.Put(tick, 4);
  if (tick != 0) {
    std::vector<uint64_t> codes;
    codes.reserve(units.size());
    for (const int64_t unit : units) codes.push_back(ZigZag((unit - centre) / tick));
    const int order = BestOrder(codes);
    writer.Put(order, 1);
    for (const uint64_t code : codes) writer.Put(code, order);
  }
  return std::move(writer).Finish();
}

StatusOr<std::vector<double>> DecodeSamples(std::string_view bytes) {
  if (bytes.empty()) return std::vector<double>();
  BitReader reader(bytes);
  const uint64_t last = reader.Get(2);
  const auto parts = static_cast<double>(reader.Get()) + 1;
  const uint64_t centre = reader.Get(14);
  const uint64_t tick = reader.Get(4);
  const uint64_t order = tick == 0 ? 0 : reader.Get(1);
  const Status damaged = Broken("stored samples are damaged");
  if (last >= kMostSamples || order > kMostOrder) return damaged;

  std::vector<double> samples_ns;
  while (samples_ns.size() <= last && !reader.damaged()) {
    const uint64_t ticks = tick == 0 ? 0 : UnZigZag(reader.Get(static_cast<int>(order)));
    samples_ns.push_back(static_cast<double>(centre + ticks * tick) / parts);
  }
  if (reader.damaged()) return damaged;
  return samples_ns;
}

}  // namespace winnow
