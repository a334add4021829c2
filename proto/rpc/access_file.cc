#include "proto/rpc/access_file.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>

namespace winnow {

namespace json = google::protobuf::util;

constexpr uint32_t kVersion = 1;

StatusOr<Endpoint> ReadAccessFile(const Path& path) {
  constexpr std::string_view kRemedy =
      "copy one from the access directory of the coordinator's store, or make one with `winnow "
      "token issue`";
  // Whatever a person pastes in place of the path must not be echoed into a build's log.
  if (path.string().find("winnow_token_") != std::string::npos) {
    return BadInput("--access and WINNOW_ACCESS take the path of an access file, not its contents");
  }
  StatusOr<std::string> text = ReadFile(path, 1 << 20);
  if (!text.ok()) return BadInput("{}; {}", Message(text.status()), kRemedy);
  if (constexpr std::string_view kBom = "\xEF\xBB\xBF"; text->starts_with(kBom)) {
    text->erase(0, kBom.size());
  }
  pb::Access access;
  const auto is_word = [](const std::string& field) {
    return !field.empty() && std::ranges::all_of(field, [](char c) { return c > ' ' && c < 127; });
  };
  json::JsonParseOptions options;
  options.ignore_unknown_fields = true;  // So that another version is refused as such.
  const bool parsed = json::JsonStringToMessage(*text, &access, options).ok();
  if (access.version() > kVersion) {
    return BadInput(
        "{} is an access file of version {}, and this winnow reads version {}; upgrade winnow",
        path.string(), access.version(), kVersion);
  }
  if (!parsed) {
    return BadInput("{} is not an access file, which is plain JSON in UTF-8; {}", path.string(),
                    kRemedy);
  }
  for (const auto& [name, field] :
       {std::pair("address", access.address()), std::pair("server_name", access.server_name()),
        std::pair("token", access.token())}) {
    if (is_word(field)) continue;
    return BadInput("{} is not an access file: its {} is missing, or is not one ASCII word; {}",
                    path.string(), name, kRemedy);
  }
  return Endpoint{access.address(), access.server_name(), access.authority(), access.token()};
}

std::string AccessFileText(const pb::Access& access) {
  json::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  pb::Access versioned = access;
  versioned.set_version(kVersion);
  std::string text;
  json::MessageToJsonString(versioned, &text, options);
  return text;
}

}  // namespace winnow
