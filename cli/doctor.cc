#include <absl/cleanup/cleanup.h>

#include <cstdlib>
#include <thread>

#include "backends/examination.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/registry.h"
#include "cli/signals.h"
#include "device/discovery.h"
#include "reports/escape.h"
#include "reports/json.h"
#include "worker/card_lock.h"

namespace winnow {
namespace {

const char* Word(Check::Verdict verdict) {
  if (verdict == Check::Verdict::kOk) return "ok";
  return verdict == Check::Verdict::kNote ? "note" : "failed";
}

std::string Line(const Check& check) {
  const std::string head = fmt::format("{:<8}{:<14}", Word(check.verdict), check.name);
  return head + PrintableLines(check.detail, std::string(head.size(), ' ')).substr(head.size());
}

std::string JsonOf(const std::vector<Check>& checks, bool ok) {
  std::string text;
  Json json(text);
  json.Object().Key("ok").Flag(ok).Key("checks").Array();
  for (const Check& check : checks) {
    json.Object().Key("name").Text(check.name).Key("verdict").Text(Word(check.verdict));
    json.Key("detail").Text(check.detail).EndObject();
  }
  json.EndArray().EndObject();
  return text + "\n";
}

class Doctor : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("--mlir-build-dir DIR", build_dir_, "rocMLIR's build (default: look for it)");
    flags.Optional("--gpu ID", gpu_, 0, UINT16_MAX, "Check only this GPU");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() override {
    const SignalWatch signals;
    std::error_code error;
    std::string scratch = std::filesystem::temp_directory_path(error) / "winnow-doctor-XXXXXX";
    if (mkdtemp(scratch.data()) == nullptr) return ErrnoError("make a temporary directory");
    const absl::Cleanup remove = [&] { std::filesystem::remove_all(scratch, error); };

    std::vector<Check> checks;
    Examination examination{
        .build_dir = build_dir_,
        .scratch = scratch,
        .threads = std::max(1U, std::thread::hardware_concurrency()),
        .hold =
            [&](const DeviceInfo& gpu) { return LockCard({.card = gpu.card}, signals.token()); },
        .report =
            [&](const Check& check) {
              checks.push_back(check);
              return json_ ? OkStatus() : ToStdout(Line(check));
            }};
    if (gpu_ >= 0) examination.gpus.push_back(gpu_);
    for (const Backend& backend : Backends()) {
      if (backend.examine != nullptr)
        RETURN_IF_ERROR(backend.examine(examination, signals.token()));
    }
    const bool ok = std::ranges::count(checks, Check::Verdict::kFailed, &Check::verdict) == 0;
    if (json_) RETURN_IF_ERROR(ToStdout(JsonOf(checks, ok)));
    return ok ? ExitStatus::kSuccess : ExitStatus::kFound;
  }

 private:
  std::string build_dir_;
  int64_t gpu_ = -1;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> DoctorCommand() { return std::make_unique<Doctor>(); }

}  // namespace winnow
