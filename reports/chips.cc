#include "reports/chips.h"

#include <fmt/format.h>

#include "reports/escape.h"
#include "reports/json.h"
#include "reports/table.h"

namespace winnow {
namespace {

std::vector<std::string> FeaturesOf(const Chip& chip) {
  std::vector<std::string> names;
  for (size_t bit = 0; bit < FeatureNames().size(); ++bit) {
    if (chip.Has(static_cast<Feature>(1U << bit))) names.emplace_back(FeatureNames()[bit]);
  }
  return names;
}

// All that is one word or number, under its name in JSON.
Bindings FactsOf(const Arch& arch, const DeviceCounts& device) {
  const Chip& chip = *arch.chip;
  Bindings facts = {{"arch", arch.name},
                    {"chip", std::string(chip.name)},
                    {"family", std::string(chip.family)},
                    {"codepath", std::string(Name(chip.codepath()))},
                    {"fp8", std::string(Name(chip.fp8))},
                    {"fp4", chip.fp4},
                    {"lds_transpose_load", chip.lds_transpose_load}};
  if (device.compute_units > 0) facts.push_back({"product", device.product});
  const std::pair<const char*, uint32_t> counts[] = {
      {"compute_units", device.compute_units},
      {"chiplets", device.chiplets},
      {"wave_size", chip.wave_size},
      {"max_waves_per_eu", chip.max_waves_per_eu},
      {"sgprs_per_eu", chip.sgprs_per_eu},
      {"vgprs_per_eu", chip.vgprs_per_eu},
      {"eus_per_cu", chip.eus_per_cu},
      {"lds_per_cu", chip.lds_per_cu},
      {"lds_per_workgroup", chip.lds_per_workgroup},
      {"min_compute_units", chip.min_compute_units},
      {"max_chiplets", chip.max_chiplets},
      {"max_kpack", chip.max_kpack},
      {"l2_mib", chip.l2_mib},
      {"last_level_cache_mib", chip.last_level_cache_mib}};
  for (const auto& [name, count] : counts) {
    if (count > 0) facts.push_back({name, int64_t{count}});
  }
  return facts;
}

void Append(const Arch& arch, const DeviceCounts& device, Json& json) {
  json.Object().Members(FactsOf(arch, device));
  json.Key("features").Texts(FeaturesOf(*arch.chip)).Key("layouts").Array();
  for (const Layout& layout : arch.chip->layouts) {
    json.Object().Key("products").Text(layout.products).Key("mode").Text(layout.mode);
    json.Key("devices").Count(layout.devices).Key("compute_units").Count(layout.compute_units);
    json.Key("chiplets").Count(layout.chiplets).EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

std::string ArchText(const Arch& arch, const DeviceCounts& device) {
  Table facts;
  for (const auto& [name, value] : FactsOf(arch, device)) {
    const bool* flag = std::get_if<bool>(&value);
    facts.push_back({name, flag == nullptr ? Printable(ToString(value)) : *flag ? "yes" : "no"});
  }
  facts.push_back({"features", fmt::to_string(fmt::join(FeaturesOf(*arch.chip), " "))});
  if (arch.chip->layouts.empty()) return Aligned(facts);

  Table layouts = {{"product", "mode", "devices", "CUs each", "chiplets each"}};
  for (const Layout& layout : arch.chip->layouts) {
    layouts.push_back({std::string(layout.products), std::string(layout.mode),
                       std::to_string(layout.devices), std::to_string(layout.compute_units),
                       std::to_string(layout.chiplets)});
  }
  DropEmptyColumns(layouts);
  return Aligned(facts) + "\n" + Aligned(layouts);
}

std::string ArchJson(const Arch& arch, const DeviceCounts& device) {
  std::string out;
  Json json(out);
  Append(arch, device, json);
  return out + "\n";
}

std::string ChipsText() {
  Table table = {{"chip", "family", "codepath", "wave", "LDS KiB", "fp8", "fp4", "chiplets"}};
  for (const Chip& chip : AllChips()) {
    table.push_back({std::string(chip.name), std::string(chip.family),
                     std::string(Name(chip.codepath())), std::to_string(chip.wave_size),
                     std::to_string(chip.lds_per_workgroup >> 10),
                     chip.fp8 == Fp8::kNone ? "" : std::string(Name(chip.fp8)),
                     chip.fp4 ? "yes" : "", std::to_string(chip.max_chiplets)});
  }
  return Aligned(table);
}

std::string ChipsJson() {
  std::string out;
  Json json(out);
  json.Array();
  for (const Chip& chip : AllChips()) Append({std::string(chip.name), &chip}, {}, json.Break());
  json.EndArray();
  return out + "\n";
}

}  // namespace winnow
