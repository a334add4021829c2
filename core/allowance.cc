#include "core/allowance.h"

#include <algorithm>
#include <cmath>

namespace winnow {
namespace {

// Shares of the floor.
constexpr double kShare = 0.36;
constexpr double kOptionalShare = 0.04;
constexpr double kCheckShare = 0.04;
// A small space gets the allowance of this many configs.
constexpr double kFewestConfigs = 1500;
// What each config brings however fast it is: too little to notice beside compiling and loading it.
constexpr double kFreeNs = 8e6;
constexpr double kFreeCheckNs = 1e6;
// The part of the allowance that only possible winners may use.
constexpr double kReserve = 0.25;

// A config is insured for n samples if those at least as fast make up no more than kInsurance / n^2
// of the floor. That adds under two thirds of kInsurance to it.
constexpr double kInsurance = 0.12;
constexpr int kMostInsured = 7;
constexpr size_t kFirstsKept = 1024;

}  // namespace

void Allowance::AddFirst(double sample_ns) {
  ++seen_;
  floor_ns_ += sample_ns;
  firsts_ns_.push_back(sample_ns);
  firsts_sum_ns_ += sample_ns;
  if (firsts_ns_.size() <= kFirstsKept) return;
  firsts_sum_ns_ -= firsts_ns_.front();
  firsts_ns_.pop_front();
}

void Allowance::Spend(double ns, bool optional) {
  spent_ns_ += ns;
  if (optional) optional_ns_ += ns;
}

double Allowance::Used() const {
  return spent_ns_ /
         (std::max(seen_, kFewestConfigs) * std::max(kShare * floor_ns_ / seen_, kFreeNs));
}

bool Allowance::ample() const { return Used() < 1 - kReserve; }
bool Allowance::plentiful() const { return Used() < 1 - 2 * kReserve; }
double Allowance::left() const { return std::clamp((1 - Used()) / kReserve, 0.0, 1.0); }
bool Allowance::AffordsLongHeat() const { return optional_ns_ < kOptionalShare * floor_ns_; }

bool Allowance::AffordsCheck(double ns) const {
  return checks_ns_ + ns <= std::max(kCheckShare * floor_ns_, kFreeCheckNs * seen_);
}

int Allowance::Insured(double first_ns, double far_ns) const {
  const double all = firsts_sum_ns_;
  double faster = 0;
  double faster_yet_far = 0;
  for (const double other : firsts_ns_) {
    if (other > first_ns) continue;
    faster += other;
    if (other > far_ns) faster_yet_far += other;
    if (4 * faster_yet_far > kInsurance * all) return 1;  // As most configs soon do.
  }
  const bool second = first_ns > far_ns;
  return static_cast<int>(
      std::clamp<double>(std::sqrt(kInsurance * all / faster), second ? 2 : 1, kMostInsured));
}

}  // namespace winnow
