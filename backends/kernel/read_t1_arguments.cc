#include "backends/kernel/read_t1_arguments.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "backends/kernel/element_type.h"
#include "backends/kernel/read_defaults.h"
#include "backends/kernel/read_files.h"
#include "core/expression.h"
#include "proto/convert.h"

namespace winnow {
namespace {

using Argument = pb::Kernel::Argument;
using Buffer = pb::Kernel::Buffer;

// In a Size, a parameter's name stands for all its values, so the result is one number.
StatusOr<int64_t> CountElements(const std::string& text, int lanes, const T1Field& problem_size,
                                const pb::Job& job) {
  ASSIGN_OR_RETURN(const Expression given, Expression::Parse(text));
  std::vector<std::string> names = AllNames(job);
  if (problem_size) names.emplace_back("ProblemSize");
  RETURN_IF_ERROR(given.CheckNames(names));

  std::vector<Parameter> lists;
  for (const pb::Parameter& parameter : job.space().parameters()) {
    lists.push_back(FromProto(parameter));
  }
  Bindings scalars;
  if (std::ranges::count(given.names(), "ProblemSize") > 0) {
    std::vector<Value> extents;
    for (const T1Field& extent : problem_size.Items()) {
      ASSIGN_OR_RETURN(const std::string extent_text, extent.Text());
      ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(extent_text));
      ASSIGN_OR_RETURN(extents.emplace_back(), expression.Evaluate({}));
    }
    if (extents.size() == 1 && text.find("ProblemSize[") == std::string::npos) {
      scalars.push_back({"ProblemSize", extents[0]});
    } else {
      lists.push_back({"ProblemSize", Series(std::move(extents))});
    }
  }
  ASSIGN_OR_RETURN(Value count, given.Evaluate(scalars, lists));
  ASSIGN_OR_RETURN(const Expression total, Expression::Parse(fmt::format("int(Size) * {}", lanes)));
  return total.EvaluateInteger({{"Size", std::move(count)}});
}

Status ReadFill(const T1Field& field, const Argument& argument, pb::Kernel::Fill& fill,
                Draft& draft) {
  const std::string kind = field["FillType"].Word();
  if (kind.empty() || kind == "constant") {
    ASSIGN_OR_RETURN(*fill.mutable_constant(),
                     field["FillValue"] ? field["FillValue"].Text() : "0");
    const Bindings none[1];
    return field["FillValue"].Blame(CheckExpression(fill.constant(), Result::kNumber, {}, none));
  }
  if (kind == "random") {
    auto& random = FillRandomly(argument.name() + field["RandomSeed"].Word(), fill);
    random.set_low(IsFloating(argument.type()) ? "-1" : "0");
    random.set_high(IsFloating(argument.type()) ? "1" : "100");
    return OkStatus();
  }
  if (kind != "binaryraw") {
    return field["FillType"].Error("it is not supported; use Constant, Random or BinaryRaw");
  }
  ASSIGN_OR_RETURN(const std::string file, field["DataSource"].Text());
  const uint64_t bytes = std::stoull(argument.buffer().size()) * BytesOf(argument.type());
  return field["DataSource"].Blame(AddData(field.directory() / file, bytes, fill, draft));
}

// Returns how many elements make one value, as four do for "float4".
StatusOr<int> ReadType(const T1Field& field, Argument& argument) {
  static const RE2 vector("(half|float|double)(2|4|8|16)");
  RETURN_IF_ERROR(field.Text().status());
  std::string name = field.Word();
  int lanes = 1;
  RE2::FullMatch(field.Word(), vector, &name, &lanes);
  const auto type = ParseElementType(name);
  RETURN_IF_ERROR(field.Blame(type.status()));
  argument.set_type(*type);
  return lanes;
}

Status ReadArgument(const T1Field& field, const T1Field& problem_size, Argument& argument,
                    Draft& draft) {
  ASSIGN_OR_RETURN(const int lanes, ReadType(field["Type"], argument));
  const std::string memory = field["MemoryType"].Word();
  if (memory == "scalar") {
    if (lanes > 1) return field["Type"].Error("a scalar cannot have a vector type; pass a buffer");
    ASSIGN_OR_RETURN(*argument.mutable_scalar(), field["FillValue"].Text());
    return field["FillValue"].Blame(
        CheckExpression(argument.scalar(), Result::kNumber, AllNames(draft.job), {}));
  }
  if (memory != "vector" && memory != "symbol") {
    return field["MemoryType"].Error("it must be Scalar, Vector or Symbol");
  }

  Buffer& buffer = *argument.mutable_buffer();
  ASSIGN_OR_RETURN(const std::string size, field["Size"].Text());
  const StatusOr<int64_t> count = CountElements(size, lanes, problem_size, draft.job);
  RETURN_IF_ERROR(field["Size"].Blame(count.status()));
  RETURN_IF_ERROR(field["Size"].Blame(BufferBytes(*count, argument.type()).status()));
  buffer.set_size(std::to_string(*count));

  const std::string access = field["AccessType"].Word();
  if (memory == "symbol" || field["MemType"].Word() == "constant") {
    ASSIGN_OR_RETURN(*buffer.mutable_symbol(), field["Name"].Text());
    buffer.set_symbol_only(memory == "symbol");
    buffer.set_symbol_optional(memory != "symbol");
  } else if (access == "writeonly") {
    buffer.set_access(Buffer::OUTPUT);
  } else if (access == "readwrite" || access.empty()) {
    buffer.set_access(Buffer::IN_OUT);
  } else if (access != "readonly") {
    return field["AccessType"].Error("it must be ReadOnly, WriteOnly or ReadWrite");
  }
  return ReadFill(field, argument, *buffer.mutable_fill(), draft);
}

Status ReadExpectation(const T1Field& field, pb::Kernel& kernel, Draft& draft) {
  ASSIGN_OR_RETURN(const std::string target, field["TargetName"].Text());
  auto& arguments = *kernel.mutable_arguments();
  const auto argument = std::ranges::find(arguments, target, &Argument::name);
  if (argument == arguments.end() || argument->buffer().access() == Buffer::INPUT) {
    return field["TargetName"].Error("'{}' must name a Vector that the kernel writes", target);
  }
  Buffer& buffer = *argument->mutable_buffer();
  buffer.clear_expected();
  RETURN_IF_ERROR(ReadFill(field, *argument, *buffer.mutable_expected(), draft));
  if (buffer.expected().has_random()) {
    return field["FillType"].Error("a reference cannot be random; use Constant or BinaryRaw");
  }

  const T1Field threshold = field["ValidationThreshold"];
  if (!threshold) return OkStatus();
  ASSIGN_OR_RETURN(const std::string text, threshold.Text());
  const auto expression = Expression::Parse(text);
  const double bound = expression.ok() ? expression->EvaluateNumber({}).value_or(-1) : -1;
  if (bound < 0) return threshold.Error("it must be a number that is not negative");
  if (field["ValidationMethod"].Word() == "sidebysiderelativecomparison") {
    buffer.mutable_tolerance()->set_relative(bound);
  } else {
    buffer.mutable_tolerance()->set_absolute(bound);
  }
  return OkStatus();
}

}  // namespace

Status ReadT1Arguments(const T1Field& specification, pb::Kernel& kernel, Draft& draft) {
  for (const T1Field& field : specification["Arguments"].Items()) {
    if (kernel.arguments_size() == kMaxArguments) {
      return field.Error("a kernel can have at most {} arguments", kMaxArguments);
    }
    std::string name = field["Name"] ? field["Name"].Text().value_or("") : "";
    if (name.empty() || std::ranges::count(kernel.arguments(), name, &Argument::name) > 0) {
      name = fmt::format("argument {}", kernel.arguments_size() + 1);
    }
    Argument& argument = *kernel.add_arguments();
    argument.set_name(name);
    RETURN_IF_ERROR(ReadArgument(field, specification["ProblemSize"], argument, draft));
  }
  for (const T1Field& field : specification["ReferenceArguments"].Items()) {
    RETURN_IF_ERROR(ReadExpectation(field, kernel, draft));
  }
  return OkStatus();
}

}  // namespace winnow
