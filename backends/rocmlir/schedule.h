#pragma once

#include "backends/rocmlir/rig.h"
#include "backends/surveyor.h"

namespace winnow::rocmlir {

// Gets many configs timed by a driver that takes a whole space, a bundle or one config, and dies on
// the first bad one. docs/rocmlir-driver.md describes the choices.
class Schedule final : public Surveyor {
 public:
  explicit Schedule(Rig& rig) : rig_(rig) {}

  bool searches() const override;
  bool compiles_ahead() const override { return rig_.bundles(); }
  bool IsPlain(std::string_view config) const override;
  StatusOr<Listed> List(size_t problem, size_t placement, Duration time_left,
                        std::stop_token stop) override;
  StatusOr<Surveyed> Survey(const Request& request, std::stop_token stop) override;

 private:
  // The job's space, or what stands in for a search that has died.
  std::string FixedSpace() const;
  Status Enumerate(const Subject& subject, Listed& listed, const std::stop_token& stop);
  Status Search(const Subject& subject, const DeviceInfo& gpu, Duration time_left, Listed& listed,
                const std::stop_token& stop);

  Rig& rig_;
};

}  // namespace winnow::rocmlir
