#pragma once

#include <optional>
#include <string>

#include "backends/backend.h"
#include "backends/rocmlir/rig.h"

namespace winnow::rocmlir {

// One perf config on one GPU. Its only stage, where the driver has bundles, is the compile.
class ConfigTrial final : public Trial {
 public:
  ConfigTrial(Rig& rig, size_t problem, size_t placement, std::string config);

  const std::string& config() const { return config_; }
  // It was to have a bundle, and the bundle if it got one.
  bool bundled() const { return bundled_; }
  const pb::RocmlirBundle* bundle() const {
    return compiled_ && !compiled_->manifest().empty() ? &*compiled_ : nullptr;
  }
  // In a process of its own. The samples are the driver's.
  StatusOr<Step> TimeAlone(Budget budget, const std::stop_token& stop);

  Need need() const override { return bundled_ && !staged_ ? Need::kHost : Need::kNothing; }
  StatusOr<Step> RunStage(std::stop_token stop) override;
  bool portable() const override { return need() == Need::kHost && !outsourced_; }
  bool Outsource(const Remote& remote) override;
  std::optional<uint64_t> Key() const override;
  // Each sample is the median of a run of launches, since a process costs far more than they do.
  StatusOr<Step> Time(int count, std::stop_token stop) override;
  StatusOr<Step> Verify(std::stop_token stop) override;

 private:
  Rig& rig_;
  const size_t problem_;
  const size_t placement_;
  const std::string config_;
  const bool bundled_;
  bool staged_ = false;
  bool outsourced_ = false;
  std::optional<pb::RocmlirBundle> compiled_;
  int turns_ = 0;  // Calls of Time, and what they took.
  Duration spent_{0};
};

}  // namespace winnow::rocmlir
