#include "backends/kernel/program.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "backends/headers.h"
#include "core/digest.h"
#include "process/shell_quote.h"

namespace winnow {
namespace {

constexpr uint64_t kMostSourceBytes = 64 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

StatusOr<std::string> ReadSource(const Path& files, const std::string& name) {
  ASSIGN_OR_RETURN(std::string source, ReadFile(files / name, kMostSourceBytes));
  if (source.find('\0') != std::string::npos) {
    return BadInput("{} is not plain text; if it is UTF-16, save it as UTF-8", name);
  }
  // A compiler accepts the mark only at the very start, which is where the defines go.
  if (source.starts_with(kByteOrderMark)) source.erase(0, kByteOrderMark.size());
  return source;
}

std::vector<std::string> OptionsOf(const pb::Kernel::Program& description, Runtime runtime) {
  // The source is compiled from memory or from a copy, so its own directory has to be named.
  const Path directory = Path(description.source()).parent_path();
  std::vector<std::string> options = {"-I" + (directory.empty() ? "." : directory.string())};
  for (const std::string& name : description.include_directories()) {
    if ("-I" + name != options.front()) options.push_back("-I" + name);
  }
  const auto add = [&](const auto& more) {
    options.insert(options.end(), more.begin(), more.end());
  };
  add(description.options());
  if (runtime == Runtime::kHip) add(description.hip_options());
  if (runtime == Runtime::kCuda) add(description.cuda_options());
  return options;
}

std::string AsCode(const Value& value) {
  if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  return absl::StrReplaceAll(ToString(value), {{"\n", "\\\n"}});
}

}  // namespace

StatusOr<Program> Program::Read(const pb::Kernel::Program& description, Runtime runtime,
                                const Toolchain& toolchain, const Path& files) {
  Program program;
  Unit& unit = program.unit_;
  unit = {.file = description.source(),
          .kernel = description.name(),
          .options = OptionsOf(description, runtime)};
  ASSIGN_OR_RETURN(unit.source, ReadSource(files, unit.file));
  for (const pb::Kernel::Define& define : description.defines()) {
    ASSIGN_OR_RETURN(Expression value, Expression::Parse(define.expression()));
    program.defines_.push_back({define.name(), std::move(value), define.unroll_factor()});
  }

  std::vector<std::string> own = {unit.file};
  own.insert(own.end(), description.headers().begin(), description.headers().end());
  ASSIGN_OR_RETURN(const std::string contents,
                   DigestWithHeaders(files, own, unit.options, toolchain.include_directories));
  Digest digest;
  for (const std::string& option : unit.options) digest.Add(option);
  program.digest_ = digest.Add(unit.kernel).Add(contents).Add(toolchain.fingerprint).Hex();
  return program;
}

StatusOr<Program::Instance> Program::Instantiate(const Bindings& scope) const {
  Instance instance;
  for (const Define& define : defines_) {
    ASSIGN_OR_RETURN(const Value value, define.value.Evaluate(scope));
    const std::string code = AsCode(value);
    if (!define.unroll_factor) {
      instance.defines += fmt::format("#define {} {}\n", define.name, code);
    } else if (code != "0") {
      instance.defines += fmt::format("constexpr int {} = {};\n", define.name, code);
    } else {
      instance.unrolling.push_back(fmt::format(
          R"(#[[:blank:]]*pragma[[:blank:]]+unroll[[:blank:]]*({0}\b|\({0}\)))", define.name));
    }
  }
  instance.defines +=
      fmt::format("#line 1 \"{}\"\n",
                  absl::StrReplaceAll(unit_.file, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
  Digest digest;
  for (const std::string& pattern : instance.unrolling) digest.Add(pattern);
  instance.key = digest.Add(instance.defines).Add(digest_).Hex();
  return instance;
}

Unit Program::UnitOf(const Instance& instance) const {
  Unit unit = unit_;
  unit.defines = instance.defines;
  for (const std::string& pattern : instance.unrolling) {
    RE2::GlobalReplace(&unit.source, RE2(pattern, RE2::Latin1), "");
  }
  return unit;
}

std::string Program::Reproduce(const Instance& instance, const Toolchain& toolchain) const {
  const Invocation invocation =
      toolchain.Invoke(UnitOf(instance), "winnow-case.cc", "winnow-case.out");
  std::vector<std::string> edit = {"sed", "-E", "-e", R"(1s/^\xEF\xBB\xBF//)"};
  for (const std::string& pattern : instance.unrolling) {
    edit.insert(edit.end(), {"-e", fmt::format("s/{}//", pattern)});
  }
  return fmt::format("{{ printf %s {}; {} < {}; printf %s {}; }} > winnow-case.cc && {}",
                     ShellQuoteWord(invocation.before), ShellQuote(edit),
                     ShellQuoteWord(unit_.file), ShellQuoteWord(invocation.after),
                     ShellQuote(invocation.command));
}

}  // namespace winnow
