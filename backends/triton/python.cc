#include "backends/triton/python.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "backends/kernel/helper_pool.h"
#include "backends/triton/triton.h"

namespace winnow {
namespace {

// Names and texts in turn, each module after those that it imports.
constexpr std::string_view kModules[] = {
    "triton_loader",
#include "reports/triton_loader.py.inc"
    ,
    "winnow_launch",
#include "backends/triton/helper/winnow_launch.py.inc"
    ,
    "winnow_compile",
#include "backends/triton/helper/winnow_compile.py.inc"
    ,
    "winnow_helper",
#include "backends/triton/helper/winnow_helper.py.inc"
};

// The working directory is kept off the path, where a user's file could hide one of Python's.
constexpr char kBoot[] = R"(import sys
sys.path = list(filter(None, sys.path))
read = sys.stdin.buffer.read
parts = read(int.from_bytes(read(8), "little")).decode().split("\0")
for name, text in zip(parts[::2], parts[1::2]):
    module = sys.modules[name] = type(sys)(name)
    exec(compile(text, name, "exec"), vars(module))
module.main())";

template <typename Words>
std::string JoinedByNul(const Words& words) {
  return fmt::format("{}", fmt::join(words, std::string_view("\0", 1)));
}

// Becomes the command of the first request. Only stdin and stdout reach into a wrapper's container.
int BecomeCommand(Channel& parent) {
  std::vector<std::string> words = absl::StrSplit(parent.Receive().value_or(""), '\0');
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  parent.Send("");
  dup2(parent.fd(), STDIN_FILENO);
  dup2(parent.fd(), STDOUT_FILENO);
  execvp(arguments[0], arguments.data());
  const std::string why = std::strerror(errno);
  parent.Receive();  // What is printed before a request is not kept.
  fmt::print(stderr, "{}: {}\n", arguments[0], why);
  return 1;
}

constexpr Role kRole = {"triton", BecomeCommand};

std::string LastLine(const Exit& exit) {
  const std::string output(absl::StripAsciiWhitespace(exit.output));
  return output.empty() ? Describe(exit) : output.substr(output.rfind('\n') + 1);
}

}  // namespace

std::span<const Role> TritonRoles() { return {&kRole, 1}; }

StatusOr<Child> StartPython(const PythonOptions& options, const std::stop_token& stop) {
  ChildOptions child = {std::string(kRole.name), options.environment, options.niceness};
  child.environment["TRITON_INTERPRET"] = std::nullopt;
  // It holds the job's directory, so the same code would differ from one worker to the next.
  child.environment["TRITON_DISABLE_LINE_INFO"] = std::string("1");
  // A job that brings tools must not be given the worker's own Python by mistake.
  const Tools& tools = options.tools;
  Environment choice = tools.root.empty() ? OwnEnvironment() : Environment();
  choice = tools.Over(std::move(choice));
  std::string python = choice["WINNOW_PYTHON"];
  if (python.empty()) python = tools.root.empty() ? "python3" : tools.root / "bin/python3";

  const auto command = tools.Wrapped({python, "-c", kBoot, options.arch, options.directory});
  ASSIGN_OR_RETURN(Child helper, Child::Start(child));
  ASSIGN_OR_RETURN(Reply reply, helper.Call(JoinedByNul(command), kImportTimeout, stop));
  if (!reply.death) {
    const Duration timeout = tools.wrapper.empty() ? kImportTimeout : kWrapperTimeout;
    ASSIGN_OR_RETURN(reply, helper.Call(JoinedByNul(kModules), timeout, stop));
  }
  if (!reply.death) return helper;
  return Broken(
      "this job needs Triton 3.6 or later, and {} cannot run it ({}); install it with `pip install "
      "triton` or `conda install -c conda-forge triton`, or set WINNOW_PYTHON to a Python that has "
      "it",
      tools.Abstract(python), tools.Abstract(LastLine(*reply.death)));
}

std::string ToJson(const pb::TritonRequest& request) {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  options.preserve_proto_field_names = true;
  std::string json;
  std::ignore = google::protobuf::util::MessageToJsonString(request, &json, options);
  return json;
}

StatusOr<pb::TritonReply> ParseReply(const Reply& reply) {
  pb::TritonReply parsed;
  if (reply.death) {
    *parsed.mutable_compiled() = HelperFailure(*reply.death);
    return parsed;
  }
  const auto status = google::protobuf::util::JsonStringToMessage(reply.bytes, &parsed);
  if (!status.ok()) return Broken("Triton's helper gave a garbled reply: {}", status.ToString());
  if (!parsed.bad_job().empty()) return BadInput("{}", parsed.bad_job());
  if (parsed.refusal().empty()) return parsed;
  pb::Failure& failure = *parsed.mutable_compiled()->mutable_failure() = Refusal(parsed.log());
  failure.set_message(parsed.refusal());
  if (parsed.inapplicable()) failure.set_outcome(pb::INAPPLICABLE);
  return parsed;
}

StatusOr<pb::TritonReply> ParseSuccess(const Reply& reply) {
  ASSIGN_OR_RETURN(pb::TritonReply parsed, ParseReply(reply));
  if (!parsed.compiled().has_failure()) return parsed;
  if (reply.death) return Broken("Python {}\n{}", Describe(*reply.death), LastWords(*reply.death));
  if (!parsed.lacks_module()) return BadInput("{}", parsed.refusal());
  return Broken("{}; install it, or if it is your own, add it to triton.files", parsed.refusal());
}

StatusOr<pb::TritonReply> AskOnce(const PythonOptions& options, const pb::TritonRequest& request,
                                  Duration timeout, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Child helper, StartPython(options, stop));
  ASSIGN_OR_RETURN(const Reply reply, helper.Call(ToJson(request), timeout, stop));
  return ParseSuccess(reply);
}

}  // namespace winnow
