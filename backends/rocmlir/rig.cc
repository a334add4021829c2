#include "backends/rocmlir/rig.h"

#include <algorithm>
#include <set>

#include "backends/rocmlir/gpus.h"
#include "core/digest.h"

namespace winnow::rocmlir {
namespace {

std::string MethodOf(const Driver& driver) {
  std::string method = "rocmlir-tuning-driver, 10 iterations";
  if (driver.has_budgets()) {
    method = fmt::format("rocmlir-tuning-driver, {} ms after {} ms", driver.full().rep_ms,
                         driver.full().warmup_ms);
  }
  if (driver.work().flush_last_level_cache()) method += ", last-level cache flushed";
  return method + DialectMark(driver.installation().dialect());
}

// The partitions of a GPU share its memory and its power, so only one times unless they are named.
StatusOr<Discovery> UsableGpus(const pb::Rocmlir& work) {
  ASSIGN_OR_RETURN(Discovery found, ChooseGpus({work.gpus().begin(), work.gpus().end()}));
  std::set<std::string> boards;
  std::erase_if(found.gpus, [&](const DeviceInfo& gpu) {
    const std::string_view address = gpu.pci_address;
    return !boards.emplace(address.substr(0, address.rfind('.'))).second && work.gpus().empty();
  });
  return found;
}

}  // namespace

StatusOr<std::unique_ptr<Rig>> Rig::Open(const pb::Job& job, pb::Rocmlir work,
                                         const Workspace& workspace) {
  ASSIGN_OR_RETURN(Installation installation,
                   Installation::Open(work.build_dir(), workspace.tools, work.dialect()));
  ASSIGN_OR_RETURN(Discovery found, UsableGpus(work));
  const bool compiles_only = installation.DriverHas("compile-only");
  Status lack;
  if (found.gpus.empty()) {
    lack = Broken("this job needs an AMD GPU, and none was found.\n{}", found.why_none);
    if (!compiles_only) return lack;
  }
  size_t cpus = workspace.slots;
  if (work.num_cpus() != 0) cpus = std::min<size_t>(cpus, work.num_cpus());
  const size_t threads = std::max<size_t>(cpus / std::max<size_t>(found.gpus.size(), 1), 1);
  const bool bundles = compiles_only && !work.wait_for_compiles();
  ASSIGN_OR_RETURN(std::unique_ptr<Driver> driver,
                   Driver::Open(std::move(installation), std::move(work), workspace, threads));

  const Duration full = driver->full().total();
  // NOLINTNEXTLINE(modernize-make-unique): it cannot name the fields, and a Rig does not move.
  std::unique_ptr<Rig> rig(new Rig{.job = job,
                                   .driver = std::move(driver),
                                   .costs = Costs(threads, full),
                                   .compiles_only = Trust(bundles),
                                   .gpus = std::move(found.gpus),
                                   .lack = std::move(lack)});
  for (const pb::Problem& problem : job.problems()) {
    ASSIGN_OR_RETURN(Task task, TaskOf(problem));
    rig->tasks.push_back(std::move(task));
  }
  ASSIGN_OR_RETURN(rig->fingerprint, rig->driver->installation().Fingerprint());
  for (const DeviceInfo& gpu : rig->gpus) {
    rig->placements.push_back(
        {.card = gpu.card,
         .device_class = gpu.device_class,
         .environment = Digest().Add(rig->fingerprint).Add(gpu.software).Hex(),
         .method = MethodOf(*rig->driver)});
  }
  return rig;
}

bool Rig::Wants(size_t problem, size_t placement) const {
  return Wanted(job.problems(static_cast<int>(problem)), TargetOf(gpus[placement].device_class),
                driver->installation().dialect());
}

size_t Rig::wave_size() const {
  return waves && driver->unbuffered() ? std::min(driver->threads(), kLargestWave) : 1;
}

}  // namespace winnow::rocmlir
