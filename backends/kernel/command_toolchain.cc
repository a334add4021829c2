#include "backends/kernel/command_toolchain.h"

#include <absl/cleanup/cleanup.h>
#include <re2/re2.h>

#include <cstdlib>

#include "core/digest.h"

namespace winnow {
namespace {

constexpr uint64_t kMostImageBytes = 1 << 30;

// Others, such as CPATH, would change the code behind the back of the cache's key.
Environment CompilerEnvironment(const Path& temporary) {
  Environment environment = {{"TMPDIR", temporary}, {"LC_ALL", "C"}, {"CCACHE_DISABLE", "1"}};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "HOME"}) {
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

}  // namespace

Status CommandToolchain::Probe(const Unit& unit, std::string_view machine) {
  const Invocation invocation = Invoke(unit, "input", "output");
  const std::string& compiler = invocation.command.front();
  std::vector<std::string> parts = {compiler};
  bool in_search_list = false;
  const auto watch = [&](std::string_view line) {
    static const RE2 loaded(R"(\s*\d+:\s+(?:calling init|initialize program): (.+))", RE2::Latin1);
    if (std::string part; RE2::FullMatch(line, loaded, &part)) {
      parts.push_back(part);
    } else if (line.ends_with("search starts here:") || line == "End of search list.") {
      in_search_list = line.starts_with('#');
    } else if (in_search_list && line.starts_with(" /")) {
      include_directories.emplace_back(line.substr(1));
    }
  };
  const auto trace = [&](Launch& launch) {
    launch.pipe[0].emplace_back("-v");
    launch.environment["LD_DEBUG"] = "libs";
    launch.on_line = watch;
  };
  const auto patient = [](Launch& launch) { launch.timeout = std::chrono::minutes(5); };
  ASSIGN_OR_RETURN(pb::Compiled compiled, Run(unit,
                                              [&](Launch& launch) {
                                                trace(launch);
                                                patient(launch);
                                              },
                                              {}));
  if (compiled.has_failure()) {
    // Once more, so that the trace does not bury the cause.
    ASSIGN_OR_RETURN(compiled, Run(unit, patient, {}));
    return Broken("{} cannot compile for {}: {}", compiler, options_.arch,
                  compiled.failure().message());
  }

  const std::string search_path = CompilerEnvironment({})["PATH"];
  std::vector<Path> files;
  files.reserve(parts.size());
  for (const std::string& part : parts) {
    files.push_back(part.starts_with('/') ? Path(part)
                                          : FindProgram(part, search_path).value_or(part));
  }
  ASSIGN_OR_RETURN(const std::string contents, FingerprintFiles(files));
  Digest digest;
  for (const std::string& argument : std::span(invocation.command).subspan(1)) digest.Add(argument);
  fingerprint =
      digest.Add(contents).Add(machine).Add(invocation.before).Add(invocation.after).Hex();
  return OkStatus();
}

StatusOr<pb::Compiled> CommandToolchain::Compile(const Unit& unit, const std::stop_token& stop) {
  const auto nice = [](Launch& launch) {
    Command& command = launch.pipe[0];
    command.insert(command.begin(), {"nice", "-n", std::to_string(kCompilerNiceness)});
  };
  return Run(unit, nice, stop);
}

StatusOr<pb::Compiled> CommandToolchain::Run(const Unit& unit,
                                             const std::function<void(Launch&)>& adjust,
                                             const std::stop_token& stop) {
  const Path directory = options_.workspace.scratch / std::to_string(serial_++);
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    remove_all(directory, ignored);
  };
  const Path input = directory / "winnow-case.cc";
  const Path output = directory / "winnow-case.out";
  Invocation invocation = Invoke(unit, input, output);
  RETURN_IF_ERROR(WriteFile(input, invocation.before + unit.source + invocation.after));

  Launch launch = {.pipe = {std::move(invocation.command)},
                   .environment = CompilerEnvironment(directory),
                   .directory = options_.workspace.files,
                   .timeout = options_.timeout};
  adjust(launch);
  ASSIGN_OR_RETURN(const Exit exit, launcher_.Run(launch, stop));

  pb::Compiled compiled;
  compiled.set_cpu_ns(exit.cpu.count());
  if (!exit.ok()) {
    *compiled.mutable_failure() = CompilerFailure(exit);
    return compiled;
  }
  ASSIGN_OR_RETURN(*compiled.mutable_image(), ReadFile(output, kMostImageBytes));
  compiled.set_symbol(SymbolIn(compiled.image()));
  return compiled;
}

}  // namespace winnow
