#include "test/rocmlir_stand_in/world.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <map>

namespace stand_in {
namespace {

std::string tool_name;
std::string root;
std::map<std::string, std::string> settings;

int gpu_lock = -1;
int gpu_number = -1;

void LockGpu(int how) {
  static bool overlapped = false;
  if (overlapped || flock(gpu_lock, how | LOCK_NB) == 0) return;
  overlapped = true;
  Record("overlap", Field("gpu", gpu_number));
}

std::vector<Gpu> Listed(const std::vector<Gpu>& gpus, const char* list) {
  std::vector<Gpu> kept;
  for (const std::string& entry : WordsOf(list, ',')) {
    size_t i = 0;
    while (i < gpus.size() && entry != std::to_string(i) &&
           !(entry.starts_with("GPU-") && entry.ends_with(Format("%03.0f", gpus[i].number)))) {
      ++i;
    }
    if (i == gpus.size()) break;
    kept.push_back(gpus[i]);
  }
  return kept;
}

}  // namespace

void Enter(const std::string& tool, const Words& arguments) {
  tool_name = tool;
  char path[4096] = {};
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) Die("stand-in: who am I?");
  std::optional<std::string> text;
  for (root = path; !text;) {
    if (root.empty()) Die("stand-in: it is not in a pretend build directory; see its README.md");
    root.resize(root.rfind('/'));
    text = Read(StatePath("settings"));
  }
  for (const std::string_view line : Split(*text, '\n')) {
    const auto fields = Split(line, '\t', true);
    settings[std::string(fields.at(0))] = fields.at(1);
  }
  Words quoted;
  for (const std::string& argument : arguments) quoted.push_back(Quote(argument));
  Record("start", ",\"argv\":[" + Join(quoted, ",") + "]");
}

const std::string& ToolName() { return tool_name; }
std::string BuildPath(const std::string& name) { return root + "/" + name; }
std::string StatePath(const std::string& name) { return BuildPath("stand-in/" + name); }

std::string Setting(const std::string& name, const std::string& otherwise) {
  return settings.contains(name) ? settings[name] : otherwise;
}

double Setting(const std::string& name, double otherwise) {
  if (!settings.contains(name)) return otherwise;
  return settings[name] == "True" ? 1 : Number(settings[name]);
}

bool DialectIn(std::string_view spaced_dialects) {
  return IsOneOf(Setting("dialect", "R"), spaced_dialects);
}

bool IsTriton() { return DialectIn("T T-old T+"); }

void Sleep(double pretend_ms) {
  // Short sleeps add up, since each would overshoot.
  static double owed_ns = 0;
  owed_ns += pretend_ms * 1e6 * Setting("time_scale", 0);
  if (owed_ns < 2e5) return;
  const auto ns = static_cast<int64_t>(owed_ns);
  const timespec span{ns / 1000000000, ns % 1000000000};
  nanosleep(&span, nullptr);
  owed_ns = 0;
}

void Hang() {
  while (true) pause();
}

void Crash(int signal, const std::string& message) {
  Print(2, message + "\n");
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::abort();
}

void Record(const std::string& event, const std::string& fields) {
  static const int fd =
      open(StatePath("account").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  Print(fd, "{\"event\":" + Quote(event) + Field("tool", tool_name) + Field("pid", getpid()) +
                fields + "}\n");
}

std::string Field(const std::string& name, const std::string& text) {
  return "," + Quote(name) + ":" + Quote(text);
}

std::string Field(const std::string& name, double number) {
  return "," + Quote(name) + ":" + Format("%.15g", number);
}

Gpu TakeGpu(bool alone) {
  std::vector<Gpu> gpus;
  const char* archs = std::getenv("STAND_IN_HIP_GPUS");
  for (const std::string& arch : WordsOf(archs ? archs : Setting("gpus", ""), ',')) {
    gpus.push_back({static_cast<int>(gpus.size()), arch == "=" ? gpus.back().arch : arch});
  }
  if (const char* list = std::getenv("ROCR_VISIBLE_DEVICES")) gpus = Listed(gpus, list);
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const char* list = std::getenv(name);
    if (list == nullptr || *list == 0) continue;
    gpus = Listed(gpus, list);
    break;
  }
  if (gpus.empty()) Die("HIP error: hipErrorNoDevice (no ROCm-capable device is detected)");
  const std::string lock = StatePath("gpu-" + std::to_string(gpus[0].number));
  gpu_lock = open(lock.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  gpu_number = gpus[0].number;
  LockGpu(alone ? LOCK_EX : LOCK_SH);
  return gpus[0];
}

void RestGpu() { LockGpu(LOCK_UN); }
void UseGpuAlone() { LockGpu(LOCK_EX); }

std::string ChipOf(const std::string& arch) {
  const size_t start = arch.find("gfx");
  if (start == std::string::npos) return "";
  return arch.substr(start, arch.find(':', start) - start);
}

int ChipletsOf(const std::string& chip) { return chip == "gfx942" ? 8 : 1; }

}  // namespace stand_in
