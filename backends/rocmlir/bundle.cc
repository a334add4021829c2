#include "backends/rocmlir/bundle.h"

#include <endian.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/compression.h"

namespace winnow::rocmlir {
namespace {

using Json = nlohmann::json;

constexpr const char* kManifest = "manifest.json.z";
constexpr uint64_t kMostBytes = 256 << 20;

// The manifest, if it lists one config and where its code is.
StatusOr<Json> ParseManifest(const std::string& text) {
  constexpr int kMostDepth = 64;  // Copying or printing a value recurses.
  bool shallow = true;
  const auto watch = [&](int depth, auto /*event*/, const auto& /*value*/) {
    return shallow = shallow && depth <= kMostDepth;
  };
  Json manifest = Json::parse(text, watch, /*allow_exceptions=*/false);
  const Json::json_pointer blob("/configs/0/blob");
  if (shallow && manifest.contains(blob) && manifest[blob].is_string() &&
      manifest["configs"].is_array() && manifest["configs"].size() == 1) {
    return manifest;
  }
  return Broken("a bundle's manifest does not list one compiled config");
}

}  // namespace

StatusOr<pb::RocmlirBundle> ReadBundle(const Path& directory) {
  ASSIGN_OR_RETURN(const std::string packed, ReadFile(directory / kManifest, kMostBytes));
  const size_t header = std::min(packed.size(), sizeof(uint64_t));  // The size, which zstd repeats.
  pb::RocmlirBundle bundle;
  ASSIGN_OR_RETURN(*bundle.mutable_manifest(), Decompress(packed.substr(header), kMostBytes));
  ASSIGN_OR_RETURN(Json manifest, ParseManifest(bundle.manifest()));
  const Path code = directory / manifest["configs"][0]["blob"].get<std::string>();
  ASSIGN_OR_RETURN(*bundle.mutable_code(), ReadFile(code, kMostBytes));
  return bundle;
}

Status WriteBundle(std::span<const pb::RocmlirBundle* const> parts, const Path& directory) {
  RETURN_IF_ERROR(MakePrivateDirectory(directory / "configs"));
  Json manifest;
  Json configs = Json::array();
  for (const pb::RocmlirBundle* part : parts) {
    ASSIGN_OR_RETURN(manifest, ParseManifest(part->manifest()));
    const std::string name = fmt::format("configs/{:06}.hsaco.z", configs.size());
    RETURN_IF_ERROR(WriteFile(directory / name, part->code()));
    configs.emplace_back(std::move(manifest["configs"][0]))["blob"] = name;
  }
  manifest["numConfigs"] = configs.size();
  manifest["configs"] = std::move(configs);
  const std::string text = manifest.dump();
  const uint64_t size = htole64(text.size());
  return WriteFile(directory / kManifest,
                   std::string(reinterpret_cast<const char*>(&size), sizeof size) + Compress(text));
}

}  // namespace winnow::rocmlir
