#include "backends/command/programs.h"

#include <dlfcn.h>
#include <elf.h>
#include <re2/re2.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <vector>

#include "backends/command/choices.h"
#include "backends/command/sources.h"
#include "core/digest.h"
#include "process/user.h"

namespace winnow::command {
namespace {

// The dynamic loader that started this process.
std::string Loader() {
  Dl_info info = {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives its address as a number.
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &info);
  return info.dli_fname;
}

// The loader crashes on a static program, which the system would log.
bool IsDynamic(std::string_view start) {
  Elf64_Ehdr file;
  if (start.size() < sizeof file || !start.starts_with(ELFMAG)) return false;
  std::memcpy(&file, start.data(), sizeof file);
  Elf64_Phdr segment;
  for (size_t i = 0; i < file.e_phnum; ++i) {
    const size_t at = file.e_phoff + i * sizeof segment;
    if (at > start.size() - sizeof segment) return true;  // Only the loader can tell.
    std::memcpy(&segment, start.data() + at, sizeof segment);
    if (segment.p_type == PT_DYNAMIC) return true;
  }
  return false;
}

}  // namespace

StatusOr<Programs> Programs::Find(const pb::Job& job, const Plan& plan, const Path& files,
                                  std::span<const Placement> placements, Launcher& launcher) {
  Programs programs;
  programs.search_path_ = plan.search_path;
  programs.tools_ = plan.tools;
  const Choices choices(job, placements, plan.tools);
  std::set<std::string> certain;
  std::vector<std::string> arguments;  // All the text of the job that may name a program or a file.
  const Template::Lookup blank = [&](std::string_view name) {
    return name == kToolchainName ? plan.tools.root.string() : "?";
  };
  for (const Plan::Stage& stage : plan.stages) {
    for (const std::vector<Template>& argv : stage.pipe) {
      const std::vector<std::string> spellings = choices.Spellings(argv[0]);
      if (spellings.empty() && IsOutside(argv[0].Expand(blank))) {
        return BadInput("stage '{}' can name more than {} programs; run them through a script",
                        stage.spec.name(), kMostSpellings);
      }
      for (const std::string& name : spellings) programs.AddIfProgram(name);
      // Of several, a constraint may rule out the missing ones: Check tells when one is reached.
      if (spellings.size() == 1 && IsOutside(spellings[0])) certain.insert(spellings[0]);
      for (const Template& argument : argv) {
        const std::string& text = arguments.emplace_back(argument.Expand(blank));
        if (!text.starts_with("-I") && !text.starts_with("-L")) continue;
        std::ranges::move(choices.Spellings(argument), std::back_inserter(arguments));
      }
    }
  }
  for (const std::string& name : certain) RETURN_IF_ERROR(programs.Check(name));
  RETURN_IF_ERROR(programs.TryWrapper(certain, plan, files, launcher));
  for (const auto& [name, value] : plan.variables) arguments.push_back(value.Expand(blank));
  arguments.insert(arguments.end(), choices.texts().begin(), choices.texts().end());
  for (const std::string& argument : arguments) programs.AddWords(argument);
  std::vector<Path> inputs = NamedInputs(arguments);
  for (const Path& input : inputs) programs.Add(input, input);
  for (const std::string& name : plan.work.depends_on())
    RETURN_IF_ERROR(programs.AddDependency(name));
  for (const pb::File& file : job.files()) {
    if (file.executable()) programs.AddInterpreter(files / file.name());
  }
  for (const auto& [name, found] : programs.found_) RETURN_IF_ERROR(CheckReachable(found.path));
  RETURN_IF_ERROR(programs.AddLibraries(plan, launcher));

  // A toolchain's files are in its fingerprint, and each worker has them at a path of its own.
  std::erase_if(inputs, [&](const Path& input) { return plan.tools.Holds(input); });
  ASSIGN_OR_RETURN(const std::string headers,
                   DigestIncludes(job, files, inputs, arguments, plan.EnvironmentFor("/", blank)));
  Digest digest;
  digest.Add(headers);
  for (const auto& [name, found] : programs.found_) {
    if (found.in_toolchain) continue;
    // A program may be executable and yet unreadable.
    digest.Add(plan.tools.Abstract(name))
        .Add(DigestFile(found.path).value_or(fmt::format("{} {}", found.stamp[2], found.stamp[3])));
  }
  programs.digest_ = digest.Hex();
  return programs;
}

Status Programs::Check(const std::string& program) const {
  if (!IsOutside(program)) return OkStatus();
  const auto found = found_.find(program);
  // A wrapper may bring programs of its own.
  if (found == found_.end()) return tools_.wrapper.empty() ? Missing(program) : OkStatus();
  // Other jobs make and remove links to the files of a cached directory, which changes their
  // stamps.
  if (found->second.in_toolchain && tools_.loan) return OkStatus();
  struct stat file;
  if (stat(found->second.path.c_str(), &file) == 0 && StampOf(file) == found->second.stamp)
    return OkStatus();
  return Broken("{} changed while the job was running; run the job again",
                found->second.path.string());
}

Status Programs::CheckDependencies() const {
  // A directory may hold thousands, so each case looks at only its share.
  constexpr size_t kShare = 8;
  for (size_t i = 0; i < std::min(kShare, dependencies_.size()); ++i) {
    RETURN_IF_ERROR(Check(dependencies_[(*checked_)++ % dependencies_.size()]));
  }
  return OkStatus();
}

void Programs::Add(const std::string& name, const Path& path) {
  struct stat file;
  if (stat(path.c_str(), &file) != 0) return;
  if (!found_.emplace(name, Found{path, StampOf(file), tools_.Holds(path)}).second) return;
  if (AddInterpreter(path) && access(path.c_str(), X_OK) == 0) binaries_.insert(path);
}

void Programs::AddIfProgram(const std::string& word) {
  if (word.empty() || !IsOutside(word) || Has(word)) return;
  if (const std::optional<Path> path = FindProgram(word, search_path_)) Add(word, *path);
}

void Programs::AddWords(const std::string& text) {
  for (const std::string& word : WordsOf(text)) AddIfProgram(word);
}

bool Programs::AddInterpreter(const Path& program) {
  const Fd fd(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  char buffer[1024];
  const std::string_view start(buffer, std::max<ssize_t>(read(fd.get(), buffer, sizeof buffer), 0));
  if (start.starts_with("#!")) AddWords(std::string(start.substr(2, start.find('\n') - 2)));
  return IsDynamic(start);
}

Status Programs::AddDependency(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (name[0] != '/') {
    AddIfProgram(name);
    dependencies_.push_back(name);
    return Check(name);
  }
  if (IsFile(name)) {
    Add(name, name);
    dependencies_.push_back(name);
    return OkStatus();
  }
  for (fs::recursive_directory_iterator entry(name, error), end; entry != end;
       entry.increment(error)) {
    if (!entry->is_regular_file(error)) continue;
    Add(entry->path(), entry->path());
    dependencies_.push_back(entry->path());
  }
  return error ? BadInput("command.depends_on: cannot read {}: {}", name, error.message())
               : OkStatus();
}

Status Programs::AddLibraries(const Plan& plan, Launcher& launcher) {
  static const RE2 kLibrary(R"(\s*(\S+) => (/.*) \(0x[0-9a-f]+\))");
  static const RE2 kSystem("/(usr/)?lib(32|64)?/.*");
  Launch trace = {.environment = plan.EnvironmentFor("/", [](auto) { return ""; }),
                  .directory = "/"};
  // The loader then lists them, and runs nothing.
  trace.environment.emplace("LD_TRACE_LOADED_OBJECTS", "1");
  Path program;
  Status unloadable;
  trace.on_line = [&](std::string_view line) {
    // A wrapper may bring the library.
    if (line.ends_with("=> not found") && tools_.wrapper.empty() && tools_.Holds(program)) {
      unloadable.Update(Broken("{} needs {}, which is neither in the toolchain nor on this machine",
                               tools_.Abstract(program.native()),
                               line.substr(1, line.find(' ') - 1)));
    }
    std::string name;
    std::string path;
    if (RE2::FullMatch(std::string(line), kLibrary, &name, &path) &&
        !RE2::FullMatch(path, kSystem)) {
      // Two programs may each have their own library of this name.
      while (Has(name) && found_[name].path != path) name += "+";
      Add(name, path);
    }
  };
  // A library's own libraries are in the list of the program that needs it.
  for (const Path& binary : std::exchange(binaries_, {})) {
    program = binary;
    trace.pipe = {{Loader(), binary}};
    RETURN_IF_ERROR(launcher.Run(trace).status());
  }
  return unloadable;
}

Status Programs::TryWrapper(const std::set<std::string>& programs, const Plan& plan,
                            const Path& files, Launcher& launcher) const {
  if (tools_.wrapper.empty()) return OkStatus();
  Argv find = {"sh", "-c",
               R"(for p; do command -v "$p" >/dev/null || { echo "no $p"; exit 1; }; done)", "sh"};
  find.insert(find.end(), programs.begin(), programs.end());
  ASSIGN_OR_RETURN(const Exit exit,
                   launcher.Run({.pipe = {tools_.Wrapped(find)},
                                 .environment = plan.EnvironmentFor(files, [](auto) { return ""; }),
                                 .directory = files,
                                 .timeout = kWrapperTimeout}));
  if (exit.ok()) return OkStatus();
  return Broken("looking for the job's programs inside its wrapper {}: {}", Describe(exit),
                LastWords(exit));
}

Status Programs::Missing(const std::string& program) const {
  if (program.starts_with('/')) {
    return BadInput(
        "the program {} is not on this machine, or is not executable; correct the path, or if a "
        "stage builds it, have that write to {{artifact}}",
        Excerpt(program));
  }
  return BadInput(
      "the program '{0}' is not on PATH ({1}); install it, give its absolute path, or "
      "list it in command.files and run it as ./{0}",
      Excerpt(program), search_path_);
}

}  // namespace winnow::command
