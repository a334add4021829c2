#include "process/tree.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace winnow {
namespace {

// Empty if the process has gone meanwhile.
std::string ReadProc(const std::string& name) {
  const Fd fd(open(("/proc/" + name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char buffer[4096];
  for (ssize_t size = 0; (size = read(fd.get(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, size);
  }
  return text;
}

std::optional<uint64_t> LeadingNumber(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<uint64_t> NumberAfter(std::string_view label, std::string_view text) {
  const size_t at = text.find(label);
  return at == text.npos ? std::nullopt : LeadingNumber(text.substr(at + label.size()));
}

std::optional<uint64_t> Bytes(pid_t pid, std::string_view file, std::string_view label) {
  const auto kibibytes = NumberAfter(label, ReadProc(fmt::format("{}/{}", pid, file)));
  return kibibytes ? std::optional(*kibibytes << 10) : std::nullopt;
}

// Children by parent, for the whole machine: /proc/PID/task/TID/children would be cheaper, but
// many kernels are built without it.
std::multimap<pid_t, pid_t> Families() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end;
       entry.increment(error)) {
    const std::optional<uint64_t> pid = LeadingNumber(entry->path().filename().native());
    if (!pid) continue;
    // "PID (NAME) S PARENT ...", where the name may hold anything.
    const std::string stat = ReadProc(fmt::format("{}/stat", *pid));
    const size_t name_end = stat.rfind(')');
    if (name_end == stat.npos) continue;
    if (const auto parent = LeadingNumber(std::string_view(stat).substr(name_end + 3))) {
      children.emplace(*parent, *pid);
    }
  }
  return children;
}

std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> children = Families();
  std::vector<pid_t> found = {getpid()};
  for (size_t next = 0; next < found.size(); ++next) {
    while (const auto family = children.extract(found[next])) found.push_back(family.mapped());
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

void KillChildren() {
  // Only a child's number is safe to signal: it cannot be given out again before we reap it. Its
  // group lies in our session or in one that a descendant made, so it holds no stranger.
  const std::multimap<pid_t, pid_t> children = Families();
  for (auto [child, end] = children.equal_range(getpid()); child != end; ++child) {
    const pid_t group = getpgid(child->second);
    if (group > 1 && group != getpgrp()) kill(-group, SIGKILL);
    kill(child->second, SIGKILL);
  }
}

bool TreeHoldsMoreThan(uint64_t bytes) {
  const auto resident = [](pid_t pid) { return Bytes(pid, "status", "\nVmRSS:").value_or(0); };
  const std::vector<pid_t> tree = Descendants();
  uint64_t total = 0;
  for (const pid_t pid : tree) total += resident(pid);
  if (total <= bytes || tree.size() == 1) return total > bytes;
  // Dividing shared pages among their users walks every page table, so it comes last.
  total = 0;
  for (const pid_t pid : tree) {
    const std::optional<uint64_t> share = Bytes(pid, "smaps_rollup", "\nPss:");
    total += share ? *share : resident(pid);
  }
  return total > bytes;
}

uint64_t OwnPeakBytes() { return Bytes(getpid(), "status", "\nVmHWM:").value_or(0); }

uint64_t OutOfMemoryKills() { return NumberAfter("\noom_kill ", ReadProc("vmstat")).value_or(0); }

}  // namespace winnow
