#include "backends/kernel/read_arguments.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "backends/kernel/element_type.h"
#include "backends/kernel/read_files.h"
#include "core/expression.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using Buffer = pb::Kernel::Buffer;
using Fill = pb::Kernel::Fill;

class ArgumentReader {
 public:
  ArgumentReader(const Section& table, const Scope& problems, pb::Kernel& kernel, Draft& draft)
      : table_(table),
        problems_(problems),
        kernel_(kernel),
        argument_(*kernel.add_arguments()),
        draft_(draft) {}

  Status Read(const Scope& configs) {
    RETURN_IF_ERROR(table_.Allow({"name", "type", "value", "size", "access", "fill", "low", "high",
                                  "seed", "scale", "file", "expected", "expected_file", "tolerance",
                                  "symbol", "symbol_only"}));
    RETURN_IF_ERROR(ReadName());
    RETURN_IF_ERROR(ReadType());
    if (table_.Has("value") == table_.Has("size")) {
      return table_.Error("", "give either 'value', for a scalar, or 'size', for a buffer");
    }
    if (table_.Has("size")) return ReadBuffer(configs, *argument_.mutable_buffer());
    for (const std::string& key : table_.Keys()) {
      if (key == "name" || key == "type" || key == "value") continue;
      return table_.Error(key, "only a buffer has this; remove it, or give 'size' for 'value'");
    }
    return configs.Get(table_, "value", Element(), *argument_.mutable_scalar());
  }

 private:
  Result Element() const {
    return std::ranges::any_of(types_, IsFloating) ? Result::kNumber : Result::kInteger;
  }

  Status ReadName() {
    std::string name;
    RETURN_IF_ERROR(table_.Get("name", name));
    if (name.empty()) name = fmt::format("argument {}", kernel_.arguments_size());
    if (std::ranges::count(kernel_.arguments(), name, &pb::Kernel::Argument::name) > 0) {
      return table_.Error("name", "two arguments are named '{}'; rename one", name);
    }
    argument_.set_name(name);
    return OkStatus();
  }

  Status ReadType() {
    std::string name;
    RETURN_IF_ERROR(table_.Require("type", name));
    if (std::ranges::count(problems_.names, name) > 0) {
      argument_.set_type_variable(name);
    } else {
      const auto type = ParseElementType(name);
      RETURN_IF_ERROR(At(table_.Place("type"), type.status()));
      argument_.set_type(*type);
    }
    for (const Bindings& variables : problems_.probes) {
      const auto type = TypeOf(argument_, variables);
      if (!type.ok()) return At(table_.Place("type"), type.status());
      types_.push_back(*type);
    }
    return OkStatus();
  }

  Status ReadSize(const Scope& configs, Buffer& buffer) {
    RETURN_IF_ERROR(configs.Get(table_, "size", Result::kInteger, *buffer.mutable_size()));
    ASSIGN_OR_RETURN(const Expression size, Expression::Parse(buffer.size()));
    if (!size.CheckNames(problems_.names).ok()) {
      return table_.Error("size",
                          "all configs of a problem share its buffers, so a size cannot use a "
                          "parameter; give the largest size that any config needs");
    }
    for (size_t problem = 0; problem < types_.size(); ++problem) {
      const StatusOr<int64_t> count = size.EvaluateInteger(problems_.probes[problem]);
      const auto bytes = count.ok() ? BufferBytes(*count, types_[problem]) : count.status();
      if (!bytes.ok()) {
        return table_.Error("size", "{}, for the problem {}", Message(bytes.status()),
                            draft_.job.problems(problem).name());
      }
      bytes_.push_back(*bytes);
    }
    return OkStatus();
  }

  Status ReadAccess(Buffer& buffer) {
    const std::array<std::string, 4> names = {"input", "output", "inout", "scratch"};
    size_t access = Buffer::INPUT;
    RETURN_IF_ERROR(table_.GetChoice("access", names, access));
    buffer.set_access(static_cast<Buffer::Access>(access));
    return OkStatus();
  }

  Status ReadBuffer(const Scope& configs, Buffer& buffer) {
    RETURN_IF_ERROR(ReadSize(configs, buffer));
    RETURN_IF_ERROR(ReadAccess(buffer));
    RETURN_IF_ERROR(ReadFill(buffer));
    RETURN_IF_ERROR(ReadChecks(configs, buffer));

    bool symbol_only = false;
    RETURN_IF_ERROR(table_.Get("symbol", *buffer.mutable_symbol()));
    RETURN_IF_ERROR(table_.Get("symbol_only", symbol_only));
    buffer.set_symbol_only(symbol_only);
    if (buffer.symbol().empty()) return symbol_only ? table_.Missing("symbol") : OkStatus();
    if (buffer.access() != Buffer::INPUT || kernel_.language() != pb::Kernel::GPU) {
      return table_.Error("symbol", "only an input of a GPU kernel can fill a symbol; remove it");
    }
    return OkStatus();
  }

  Status ReadFill(Buffer& buffer) {
    const bool filled = table_.Has("fill") || table_.Has("file");
    if (filled && buffer.access() == Buffer::OUTPUT) {
      return table_.Error("access",
                          "an output is poisoned before it is checked, so it has no contents to "
                          "give; if the kernel reads it, or writes only a part, use \"inout\"");
    }
    if (table_.Has("fill") && table_.Has("file")) {
      return table_.Error("file", "give either 'fill' or 'file'");
    }
    const bool read = buffer.access() == Buffer::INPUT || buffer.access() == Buffer::IN_OUT;
    Value how = std::string(read && !filled ? "random" : "0");
    RETURN_IF_ERROR(table_.Get("fill", how));
    Fill& fill = *buffer.mutable_fill();
    const std::string kind = absl::AsciiStrToLower(ToString(how));
    RETURN_IF_ERROR(CheckFillKeys(kind));
    if (kind == "random") return ReadRandom(fill);
    if (kind == "normal") {
      ASSIGN_OR_RETURN(const uint64_t seed, ReadSeed());
      fill.mutable_normal()->set_seed(seed);
      return ReadScale(*fill.mutable_normal()->mutable_deviation());
    }
    if (kind == "sine") return ReadScale(*fill.mutable_sine());
    if (table_.Has("file")) return ReadFiles("file", fill);
    fill.set_constant("0");
    return problems_.Get(table_, "fill", Element(), *fill.mutable_constant());
  }

  Status CheckFillKeys(const std::string& kind) const {
    static const std::map<std::string, std::vector<std::string>> kKinds = {
        {"low", {"random"}},
        {"high", {"random"}},
        {"seed", {"random", "normal"}},
        {"scale", {"normal", "sine"}}};
    for (const auto& [key, kinds] : kKinds) {
      if (!table_.Has(key) || std::ranges::count(kinds, kind) > 0) continue;
      return table_.Error(key, "it needs fill = \"{}\"", fmt::join(kinds, "\" or \""));
    }
    return OkStatus();
  }

  StatusOr<uint64_t> ReadSeed() const {
    Fill by_name;
    auto seed = static_cast<int64_t>(FillRandomly(argument_.name(), by_name).seed());
    RETURN_IF_ERROR(table_.Get("seed", seed));
    return seed;
  }

  Status ReadScale(std::string& scale) const {
    scale = "1";
    return problems_.Get(table_, "scale", Result::kNumber, scale);
  }

  // Floats are below 1 and integers below 100, whichever each problem has.
  std::string DefaultHigh() const {
    if (std::ranges::none_of(types_, IsFloating)) return "100";
    if (std::ranges::all_of(types_, IsFloating)) return "1";
    std::set<std::string> floating;
    for (size_t problem = 0; problem < types_.size(); ++problem) {
      if (!IsFloating(types_[problem])) continue;
      const Bindings& variables = problems_.probes[problem];
      floating.insert(
          ToString(std::ranges::find(variables, argument_.type_variable(), &Binding::name)->value));
    }
    return fmt::format("1 if {} in ['{}'] else 100", argument_.type_variable(),
                       fmt::join(floating, "', '"));
  }

  Status ReadRandom(Fill& fill) {
    Fill::Random& random = *fill.mutable_random();
    random.set_low("0");
    random.set_high(DefaultHigh());
    RETURN_IF_ERROR(problems_.Get(table_, "low", Result::kNumber, *random.mutable_low()));
    RETURN_IF_ERROR(problems_.Get(table_, "high", Result::kNumber, *random.mutable_high()));
    ASSIGN_OR_RETURN(const uint64_t seed, ReadSeed());
    random.set_seed(seed);

    ASSIGN_OR_RETURN(const Expression low, Expression::Parse(random.low()));
    ASSIGN_OR_RETURN(const Expression high, Expression::Parse(random.high()));
    for (const Bindings& variables : problems_.probes) {
      ASSIGN_OR_RETURN(const double from, low.EvaluateNumber(variables));
      ASSIGN_OR_RETURN(const double to, high.EvaluateNumber(variables));
      if (from >= to) return table_.Error("high", "it is {}, and must be above low, {}", to, from);
    }
    return OkStatus();
  }

  // {NAME} in the path is the problem's variable.
  Status ReadFiles(std::string_view key, Fill& fill) {
    std::string pattern;
    RETURN_IF_ERROR(table_.Get(key, pattern));
    for (size_t problem = 0; problem < bytes_.size(); ++problem) {
      std::vector<std::pair<std::string, std::string>> replacements;
      for (const Binding& variable : problems_.probes[problem]) {
        replacements.emplace_back('{' + variable.name + '}', ToString(variable.value));
      }
      const Path path = table_.directory() / absl::StrReplaceAll(pattern, replacements);
      RETURN_IF_ERROR(At(table_.Place(key), AddData(path, bytes_[problem], fill, draft_)));
    }
    return OkStatus();
  }

  Status ReadChecks(const Scope& configs, Buffer& buffer) {
    const bool compared = buffer.access() == Buffer::OUTPUT || buffer.access() == Buffer::IN_OUT;
    for (const std::string_view key : {"expected", "expected_file", "tolerance"}) {
      if (compared || !table_.Has(key)) continue;
      return table_.Error(key, "only outputs are compared; add access = \"output\" or \"inout\"");
    }
    if (table_.Has("expected") && table_.Has("expected_file")) {
      return table_.Error("expected_file", "give either 'expected' or 'expected_file'");
    }
    if (table_.Has("expected")) {
      std::string& constant = *buffer.mutable_expected()->mutable_constant();
      RETURN_IF_ERROR(problems_.Get(table_, "expected", Element(), constant));
    }
    if (table_.Has("expected_file")) {
      RETURN_IF_ERROR(ReadFiles("expected_file", *buffer.mutable_expected()));
    }
    if (!table_.Has("tolerance")) return OkStatus();
    ASSIGN_OR_RETURN(const Section tolerance, table_.Table("tolerance"));
    if (tolerance.KindOf("absolute") == Section::Kind::kText) {
      RETURN_IF_ERROR(configs.Get(tolerance, "absolute", Result::kNumber,
                                  *buffer.mutable_absolute_tolerance()));
    }
    return ReadTolerance(tolerance, *buffer.mutable_tolerance(),
                         !buffer.absolute_tolerance().empty());
  }

  const Section& table_;
  const Scope& problems_;
  pb::Kernel& kernel_;
  pb::Kernel::Argument& argument_;
  Draft& draft_;
  std::vector<pb::Kernel::Type> types_;  // These two are by problem.
  std::vector<uint64_t> bytes_;
};

}  // namespace

Status Scope::Get(const Section& table, std::string_view key, Result result,
                  std::string& out) const {
  if (!table.Has(key)) return OkStatus();
  Value value;
  RETURN_IF_ERROR(table.Get(key, value));
  out = ToString(value);
  return At(table.Place(key), CheckExpression(out, result, names, probes));
}

Status ReadTolerance(const Section& table, pb::Kernel::Tolerance& tolerance, bool only_relative) {
  RETURN_IF_ERROR(table.Allow({"absolute", "relative"}));
  double absolute = tolerance.absolute();
  double relative = tolerance.relative();
  if (!only_relative) RETURN_IF_ERROR(table.Get("absolute", absolute));
  RETURN_IF_ERROR(table.Get("relative", relative));
  if (absolute < 0 || relative < 0) return table.Error("", "a tolerance cannot be negative");
  tolerance.set_absolute(absolute);
  tolerance.set_relative(relative);
  return OkStatus();
}

Status ReadArguments(const std::vector<Section>& arguments, const Scope& configs,
                     pb::Kernel& kernel, Draft& draft) {
  Scope problems{VariableNames(draft.job)};
  for (const pb::Problem& problem : draft.job.problems()) {
    problems.probes.push_back(FromProto(problem.variables()));
  }
  if (arguments.size() > kMaxArguments) {
    return arguments[kMaxArguments].Error("", "a kernel can have at most {} arguments",
                                          kMaxArguments);
  }
  for (const Section& argument : arguments) {
    RETURN_IF_ERROR(ArgumentReader(argument, problems, kernel, draft).Read(configs));
  }
  return OkStatus();
}

}  // namespace winnow
