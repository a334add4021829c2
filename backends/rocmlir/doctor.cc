#include "backends/rocmlir/doctor.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "backends/rocmlir/driver.h"
#include "backends/rocmlir/gpus.h"
#include "core/arch.h"
#include "core/statistics.h"
#include "device/probe.h"
#include "proto/outcome.h"
#include "reports/wording.h"

namespace winnow::rocmlir {
namespace {

using namespace std::chrono_literals;

using enum Check::Verdict;

constexpr Budget kBrief = {5, 2};
constexpr uint32_t kTimeoutS = 30;
constexpr uint64_t kMostScriptBytes = 4 << 20;

// The first is the one that is tuned.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): the long ones take two lines.
constexpr std::string_view kProblems[] = {
    "-t f16 -out_datatype f16 -transA false -transB false -g 1 -m 256 -n 256 -k 256",
    "convfp16 -F 1 -f GNC01 -I NGC01 -O NGC01 -n 1 -c 16 -H 14 -W 14 -k 32 -y 3 -x 3 -p 1 -q 1 "
    "-u 1 -v 1 -l 1 -j 1 -g 1",
    "-t f16 -g 1 -seq_len_q 64 -seq_len_k 64 -head_dim_qk 32 -head_dim_v 32",
    "-t f16 -g 1 -m 64 -k 64 -n 64 -gemmO 64",
    "-t f16 -f GNC01 -I NGC01 -n 1 -c 16 -H 14 -W 14 -k 32 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 "
    "-j 1 -g 1 -gemmO 32",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

template <typename... Args>
Check Found(Check::Verdict verdict, fmt::format_string<Args...> format, Args&&... args) {
  return {.verdict = verdict, .detail = fmt::format(format, std::forward<Args>(args)...)};
}

bool Agrees(double ratio) { return ratio > 0.8 && ratio < 1.25; }

Check FailedBy(const pb::Failure& failure) {
  return Found(kFailed, "{}\n{}\n{}", failure.message(), LastWords({.output = failure.output()}),
               failure.reproduce());
}

// Each check leaves what the later ones need.
class Doctor {
 public:
  Doctor(const Examination& examination, std::stop_token stop)
      : examination_(examination), stop_(std::move(stop)) {}

  Status Run() {
    const bool gpu = Try("devices", &Doctor::Devices);
    if (!Try("tools", &Doctor::FindTools)) return status_;
    Try("dialect", &Doctor::ShowDialect);
    Try("keys", &Doctor::Keys);
    if (Try("spaces", &Doctor::Spaces) && gpu && Try("tuning", &Doctor::Tune)) {
      Try("output", &Doctor::Output);
      Try("one config", &Doctor::Single);
      Try("waves", &Doctor::Waves);
      Try("verification", &Doctor::Verify);
      Try("bundles", &Doctor::Bundles);
    }
    Try("scripts", &Doctor::Scripts);
    Try("MIGraphX", &Doctor::Migraphx);
    return status_;
  }

 private:
  // Returns whether it did not fail.
  bool Try(std::string name, StatusOr<Check> (Doctor::*examine)()) {
    if (!status_.ok()) return false;
    StatusOr<Check> check = (this->*examine)();
    if (absl::IsCancelled(check.status())) {
      status_ = check.status();
      return false;
    }
    if (!check.ok()) check = Found(kFailed, "{}", Message(check.status()));
    check->name = std::move(name);
    status_ = examination_.report(*check);
    return check->verdict != kFailed;
  }

  Subject subject() const { return {*task_, target_}; }
  const Installation& installation() const { return driver_->installation(); }

  StatusOr<Check> Devices() {
    const auto& ids = examination_.gpus;
    ASSIGN_OR_RETURN(const Discovery found, ChooseGpus({ids.begin(), ids.end()}));
    if (found.gpus.empty()) return Found(kFailed, "no AMD GPU was found\n{}", found.why_none);
    std::map<std::string, int> counts;
    for (const DeviceInfo& gpu : found.gpus) {
      RETURN_IF_ERROR(ParseArch(gpu.device_class.arch()).status());
      ASSIGN_OR_RETURN(const Fd lock, examination_.hold(gpu));
      ASSIGN_OR_RETURN(const std::string symptom, ProbeGpu(gpu, stop_));
      if (!symptom.empty()) return Found(kFailed, "{} does not work: {}", gpu.card, symptom);
      ++counts[winnow::Name(gpu.device_class)];
    }
    gpu_ = found.gpus.front();
    target_ = TargetOf(gpu_.device_class);
    ASSIGN_OR_RETURN(lock_, examination_.hold(gpu_));
    std::string text;
    for (const auto& [name, count] : counts) text += fmt::format("{} x {}\n", count, name);
    return Found(kOk, "{}{}", text, gpu_.software);
  }

  StatusOr<Check> FindTools() {
    pb::Rocmlir work;
    work.set_build_dir(examination_.build_dir);
    work.mutable_gpus()->Assign(examination_.gpus.begin(), examination_.gpus.end());
    work.set_gpu_run_timeout_s(kTimeoutS);
    work.set_verify_timeout_s(2 * kTimeoutS);
    ASSIGN_OR_RETURN(Installation found, Installation::Open(work.build_dir(), {}, work.dialect()));
    for (const Argv& tool : {found.Tool("rocmlir-driver"), found.Runner()}) {
      if (!FindProgram(tool.front(), "")) return Found(kFailed, "{} is missing", tool.front());
    }
    ASSIGN_OR_RETURN(
        driver_, Driver::Open(std::move(found), std::move(work), {.scratch = examination_.scratch},
                              examination_.threads));
    ASSIGN_OR_RETURN(Problem problem, Problem::Parse(kProblems[0]));
    task_ = Task{std::move(problem)};
    return Found(kOk, "{}", installation().directory().string());
  }

  StatusOr<Check> ShowDialect() {
    const std::string name = ToString(installation().dialect());
    if (driver_->has_budgets()) return Found(kOk, "{}", name);
    return Found(kNote, "{}; the driver has no --rep, so each config gets ten launches", name);
  }

  // That the generator takes each operation's flags, and understands them as they were meant.
  StatusOr<Check> Keys() {
    std::string differences;
    for (const std::string_view line : kProblems) {
      ASSIGN_OR_RETURN(Problem problem, Problem::Parse(line));
      const Task task{std::move(problem)};
      const std::string expected = task.problem.CompilerKey(installation().dialect());
      const StatusOr<std::string> key = driver_->CompilerKey({task, target_}, stop_);
      if (!absl::IsAborted(key.status())) RETURN_IF_ERROR(key.status());
      if (key.ok() && *key == expected) continue;
      const StatusOr<Problem> meant = key.ok() ? Problem::Parse(*key) : key.status();
      if (meant.ok() && meant->CompilerKey(installation().dialect()) == expected) continue;
      differences += fmt::format("\n{}: expected {}\nand got {}", Name(task.problem.operation()),
                                 expected, key.ok() ? *key : Message(key.status()));
    }
    if (differences.empty()) return Found(kOk, "all five operations come back as they were given");
    return Found(kFailed, "the generator spells problems otherwise{}", differences);
  }

  StatusOr<Check> Spaces() {
    ASSIGN_OR_RETURN(quick_, driver_->List(subject(), "quick", stop_));
    ASSIGN_OR_RETURN(const auto full, driver_->List(subject(), "full", stop_));
    ASSIGN_OR_RETURN(const auto exhaustive, driver_->List(subject(), "exhaustive", stop_));
    return Found(quick_.empty() || full.empty() ? kFailed : kOk,
                 "a small gemm has {} quick, {} full and {} exhaustive configs", quick_.size(),
                 full.size(), exhaustive.size());
  }

  StatusOr<Check> Tune() {
    std::set<std::string> printed;
    const auto keep = [&](const Reading& reading) {
      printed.insert(reading.config);
      if (reading.samples_ns.empty()) return true;
      timed_.emplace(Median(reading.samples_ns), reading.config);
      samples_ = std::max(samples_, reading.samples_ns.size());
      return true;
    };
    ASSIGN_OR_RETURN(const Viewed viewed, driver_->TimeSpace(subject(), "quick", quick_.size(),
                                                             {gpu_, kBrief, 5min, keep}, stop_));
    if (!viewed.exit.ok() || timed_.empty()) {
      return Found(kFailed, "the driver {}, with {} read\n{}", Describe(viewed.exit),
                   Counted(timed_.size(), "time"), LastWords(viewed.exit));
    }
    const std::string text =
        fmt::format("{} in {}; the best takes {}", Counted(printed.size(), "config"),
                    TimeText(viewed.exit.wall.count()), TimeText(timed_.begin()->first));
    if (printed == std::set(quick_.begin(), quick_.end())) return Found(kOk, "{}", text);
    return Found(kNote, "{}\nthe generator lists other configs, and only those are tuned", text);
  }

  // The full budget puts time between the halves of a line.
  StatusOr<Check> Output() {
    const std::string& config = timed_.begin()->second;
    RETURN_IF_ERROR(
        driver_->TimeOne(subject(), config, nullptr, gpu_, driver_->full(), stop_).status());
    const char* numbers = samples_ > 1 ? "times and samples are read" : "only medians are read";
    if (driver_->unbuffered()) {
      return Found(samples_ > 1 ? kOk : kNote, "{}, and each line comes as it is printed", numbers);
    }
    return Found(kNote, "{}, but in blocks: a crash costs the last few, and a hang is seen late",
                 numbers);
  }

  StatusOr<Check> Waves() {
    constexpr const char* kWithout = "so after a bad config the rest compile one at a time";
    if (!driver_->unbuffered()) return Found(kNote, "a process cannot be held back, {}", kWithout);
    const auto& [in_space_ns, config] = *timed_.begin();
    size_t agreeing = 0;
    const auto compare = [&, expected = in_space_ns](const Reading& reading) {
      agreeing +=
          !reading.samples_ns.empty() && Agrees(Median(reading.samples_ns) / expected) ? 1 : 0;
      return true;
    };
    const std::vector<std::string> configs(kLargestWave, config);
    RETURN_IF_ERROR(
        driver_->TimeWave(subject(), configs, {gpu_, kBrief, 5min, compare}, stop_).status());
    return Found(agreeing == configs.size() ? kOk : kNote,
                 "{} of {} processes that wait for each other read what the space's did", agreeing,
                 configs.size());
  }

  StatusOr<Check> Single() {
    const auto& [in_space_ns, config] = *timed_.begin();
    ASSIGN_OR_RETURN(const Step step,
                     driver_->TimeOne(subject(), config, nullptr, gpu_, kBrief, stop_));
    if (step.failure) return FailedBy(*step.failure);
    const double ratio = Median(step.samples_ns) / in_space_ns;
    return Found(Agrees(ratio) ? kOk : kNote,
                 "a process of its own takes {}, and reads {:.2f} times what the space's did",
                 TimeText(step.device.count()), ratio);
  }

  StatusOr<Check> Verify() {
    ASSIGN_OR_RETURN(const Step step,
                     driver_->Verify(subject(), timed_.begin()->second, gpu_, stop_));
    if (step.failure) return FailedBy(*step.failure);
    return Found(kOk, "the best config is right, without the profiler; that takes {}",
                 TimeText(step.device.count()));
  }

  StatusOr<Check> Bundles() {
    constexpr const char* kWithout = "so spaces are compiled where they are timed";
    if (!installation().DriverHas("compile-only")) return Found(kOk, "none here, {}", kWithout);
    std::vector<pb::RocmlirBundle> bundles;
    for (const std::string& config : {timed_.begin()->second, timed_.rbegin()->second}) {
      ASSIGN_OR_RETURN(bundles.emplace_back(), driver_->Compile(subject(), config, stop_));
      if (bundles.back().manifest().empty()) return Found(kNote, "none is written, {}", kWithout);
    }
    size_t times = 0;
    const auto count = [&](const Reading& reading) {
      times += reading.samples_ns.empty() ? 0 : 1;
      return true;
    };
    const pb::RocmlirBundle* const parts[] = {&bundles.front(), &bundles.back()};
    ASSIGN_OR_RETURN(const Viewed viewed,
                     driver_->TimeBundles(parts, {gpu_, kBrief, 5min, count}, stop_));
    if (times == bundles.size()) return Found(kOk, "the driver times one that is put together");
    return Found(kNote, "one that is put together is refused, {}\n{}", kWithout,
                 LastWords(viewed.exit));
  }

  // Newer scripts may write or take what winnow's commands do not.
  StatusOr<Check> Scripts() {
    std::string text;
    for (const char* name : {"tuningRunner.py", "perfRunner.py", "reportUtils.py"}) {
      text += ReadFile(installation().directory() / "bin" / name, kMostScriptBytes).value_or("");
    }
    if (text.empty()) return Found(kNote, "not checked: the build has no bin/tuningRunner.py");
    std::vector<std::string_view> news;
    for (const char* mark : {"--skip-perf-configs", "sliding_window_look_back", "PerfPriority"}) {
      if (text.find(mark) != text.npos) news.emplace_back(mark);
    }
    const Dialect& dialect = installation().dialect();
    if (!dialect.split_k_key && text.find("supportsSplitK") != text.npos) {
      news.emplace_back("-supportsSplitK");
    }
    if (!dialect.triton() && RE2::PartialMatch(text, "[\"']Status[\"']"))
      news.emplace_back("Status");
    if (news.empty()) return Found(kOk, "they have none of the newer flags and columns");
    return Found(kNote, "they mention {}; compare a file of theirs with winnow's",
                 fmt::join(news, ", "));
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): as the other checks.
  StatusOr<Check> Migraphx() {
    return Found(kNote, "not checked: give it an export, and it notes each key that it misses");
  }

  const Examination& examination_;
  const std::stop_token stop_;
  Status status_;
  DeviceInfo gpu_;
  Fd lock_;
  Target target_ = {"gfx942", 304, 8};  // Unless there is a GPU.
  std::unique_ptr<Driver> driver_;
  std::optional<Task> task_;
  std::vector<std::string> quick_;
  std::multimap<double, std::string> timed_;
  size_t samples_ = 0;  // The most of any config.
};

}  // namespace

Status Examine(const Examination& examination, const std::stop_token& stop) {
  return Doctor(examination, stop).Run();
}

}  // namespace winnow::rocmlir
