#include "test/rocmlir_stand_in/timer.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace stand_in {
namespace {

constexpr size_t kBlock = 4096;
std::string held;

std::string Real(double number) {
  static const char* const format = Setting("plain_numbers", 0) != 0 ? "%f" : "%e";
  return Format(format, number);
}

std::string Sample(double ns) {
  static const double unit = Setting("samples_in_ns", 0) != 0 ? 1 : 1e6;
  return Real(ns / unit);
}

double Mean(const std::vector<double>& samples) {
  return std::accumulate(samples.begin(), samples.end(), 0.0) / samples.size();
}

double Deviation(const std::vector<double>& samples) {
  const double mean = Mean(samples);
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / (samples.size() - 1));
}

double Fitting(double budget_ms, double estimate_ns) {
  return std::max(1.0, std::floor(budget_ms * 1e6 / estimate_ns));
}

}  // namespace

void Emit(const std::string& text) {
  static const std::string mode = Setting("buffering", "pipe");
  static const bool buffers = mode == "always" || (mode == "pipe" && isatty(1) == 0);
  held += text;
  const size_t size = buffers ? held.size() / kBlock * kBlock : held.size();
  Print(1, std::string_view(held).substr(0, size));
  held.erase(0, size);
}

void Flush() {
  Print(1, held);
  held.clear();
}

void FailTuning(const std::string& message) {
  Print(2, message + "\nTuning loop failed\n");
  Flush();
  _exit(1);
}

void Timer::Load(const std::string& config, const Truth& truth, const char* phase) {
  UseGpuAlone();
  config_ = config;
  phase_ = phase;
  launches_ = kernel_ns_ = device_ns_ = 0;
  recorded_.clear();
  for (const auto sample : Split(truth.samples, ',')) recorded_.push_back(Number(sample));
  if (recorded_.empty()) recorded_.push_back(truth.time_ns);
  for (double& sample : recorded_) sample *= truth.factor;
  // The account's length makes the noise differ from run to run, and still repeat with the test.
  struct stat account = {};
  stat(StatePath("account").c_str(), &account);
  seed_ = config + std::to_string(account.st_size / 64);

  if (ChipOf(gpu_.arch) != module_.chip() || truth.Strikes("run_error")) {
    FailTuning("HIP error: hipErrorLaunchFailure\nKernel execution failed");
  }
  const double limit = options_.Real("gpu-run-timeout");
  if (limit > 0 && truth.fate == "run_hang") {
    if (!truth.Strikes("run_hang")) return;
    launches_ = 1;
    device_ns_ = limit * 1e9;
    Sleep(Account());
    Die("GPU run timed out after " + options_.Text("gpu-run-timeout") +
            "s during warmup for config: " + config + " (kernel presumed hung)",
        3);
  }
  if (truth.fate != "run_error") truth.Suffer("run", "");
}

double Timer::Launch(bool flushed) {
  const auto index = static_cast<size_t>(launches_++);
  const size_t half = recorded_.size() / 2;
  double ns = recorded_[index < half ? index : half + (index - half) % (recorded_.size() - half)];
  if (noise_ > 0) {
    const std::string seed = seed_ + " " + std::to_string(index);
    const double normal = std::sqrt(-2 * std::log(1 - Hash(seed))) *
                          std::cos(2 * std::numbers::pi * Hash(seed + "'"));
    ns *= std::max(0.1, 1 + noise_ * normal);
  }
  kernel_ns_ += ns;
  device_ns_ += ns + (flushed ? flush_ns_ : 0);
  return ns;
}

double Timer::Estimate() {
  for (int i = 0; i < 5; ++i) Launch(true);
  return std::max(device_ns_ / 5, 1e3);
}

double Timer::Account() const {
  Record("time", Field("gpu", gpu_.number) + Field("problem", module_.key()) +
                     Field("config", config_) + Field("phase", phase_) +
                     Field("launches", launches_) + Field("kernel_ns", kernel_ns_) +
                     Field("device_ns", device_ns_));
  return device_ns_ / 1e6;
}

Timer::Timing Timer::Report(std::vector<double> samples) const {
  std::string fields;
  if (options_.Flag("show-all-measurements")) {
    for (const double ns : samples) fields += (fields.empty() ? "[" : ",") + Sample(ns);
    fields += "]\t";
  }
  std::ranges::sort(samples);
  const size_t count = samples.size();
  double ns = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  if (options_.Flag("show-stats") && count > 1) {
    fields += "{\"min\":" + Sample(samples.front()) + ",\"median\":" + Sample(ns) +
              ",\"max\":" + Sample(samples.back()) + ",\"stddev\":" + Sample(Deviation(samples)) +
              ",\"cv\":" + Real(100 * Deviation(samples) / Mean(samples)) + "}\t";
  }
  if (!options_.Flag("use-median")) {
    const auto cut = static_cast<ptrdiff_t>(count * options_.Real("trim-percent", 10) / 100);
    ns = Mean({samples.begin() + cut, samples.end() - cut});
  }
  return {ns, fields + Real(ns), Account()};
}

Timer::Timing Timer::Legacy() {
  const double warmups = std::max(1.0, options_.Real("warmup-iterations", 10));
  for (int i = 0; i < warmups; ++i) Launch(false);
  const double each = kernel_ns_ / warmups;
  const double count = std::max(options_.Real("num-iterations", 100), std::ceil(1e6 / each));
  std::vector<double> samples;
  const double before = device_ns_;
  const bool flushed = each >= 1e6 || options_.Text("benchmark-config").empty();
  for (int i = 0; i < count; ++i) samples.push_back(Launch(flushed));
  if (each >= 1e6) return Report(samples);

  const double total = device_ns_ - before;
  std::string fields;
  if (options_.Flag("show-all-measurements")) {
    fields = "{\"total_cpu_time\":" + Real(total / 1e6) + Format(",\"iterations\":%.0f}\t", count);
  }
  return {total / count, fields + Real(total / count), Account()};
}

Timer::Timing Timer::Full(const std::string& config, const Truth& truth) {
  Load(config, truth, "full");
  if (DialectIn("R-old R-legacy") || options_.Flag("legacy-benchmark-mode")) return Legacy();
  const double estimate = Estimate();
  for (int64_t i = Fitting(options_.Real("warmup", 25), estimate); i > 0; --i) Launch(false);
  std::vector<double> samples(Fitting(options_.Real("rep", 100), estimate));
  for (double& sample : samples) sample = Launch(true);
  return Report(samples);
}

Timer::Timing Timer::Coarse(const std::string& config, const Truth& truth) {
  Load(config, truth, "coarse");
  const double estimate = Estimate();
  const double warmups =
      std::min(std::max(options_.Real("coarse-warmup-iters", 50),
                        Fitting(options_.Real("coarse-warmup-floor-ms", 5), estimate)),
               Fitting(options_.Real("warmup", 25), estimate));
  for (int i = 0; i < warmups; ++i) Launch(false);
  const double cap = std::clamp(options_.Real("coarse-rep-iters", 200), 1.0,
                                Fitting(options_.Real("rep", 100), estimate));
  const double chunk = std::max(1.0, options_.Real("coarse-chunk-iters", 32));
  std::vector<double> samples;
  while (samples.size() < cap) {
    for (int i = 0; i < chunk && samples.size() < cap; ++i) samples.push_back(Launch(true));
    if (samples.size() >= options_.Real("coarse-min-rep-iters", 32) &&
        Deviation(samples) / (std::sqrt(samples.size()) * Mean(samples)) <
            options_.Real("coarse-rel-sem-target", 0.005)) {
      break;
    }
  }
  return Report(samples);
}

}  // namespace stand_in
