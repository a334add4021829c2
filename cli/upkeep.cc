// The commands that look after a store. They need its directory: no token gives that right.
#include <absl/cleanup/cleanup.h>
#include <fmt/chrono.h>
#include <sys/stat.h>

#include <optional>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/embedded.h"
#include "coordinator/backup.h"
#include "db/rows.h"
#include "os/clock.h"
#include "reports/escape.h"
#include "reports/json.h"
#include "reports/wording.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

std::string Megabytes(uint64_t bytes) {
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

class Upkeep : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("--store DIR", store_, "The store's directory (default: .winnow)");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() final {
    umask(0077);
    std::string json_text;
    Json json(json_text);
    ASSIGN_OR_RETURN(const std::string text, Do(json.Object()));
    json.EndObject();
    RETURN_IF_ERROR(ToStdout((json_ ? json_text : text) + "\n"));
    return ExitStatus::kSuccess;
  }

 protected:
  // Says what it did both ways.
  virtual StatusOr<std::string> Do(Json& json) = 0;

  // Waits for any other upkeep, since a prune would take blobs from under a backup.
  Status Connect() {
    if (!StoreDirectory::Exists(store_)) {
      return BadInput(
          "there is no store in {}; run this on the coordinator's machine, with --store", store_);
    }
    ASSIGN_OR_RETURN(const StoreDirectory directory, StoreDirectory::Open(store_));
    ASSIGN_OR_RETURN(lock_, FileLock::Open(directory.path() / "upkeep.lock"));
    RETURN_IF_ERROR(lock_->Await(FileLock::Mode::kExclusive));
    RemoveSnapshot();
    ASSIGN_OR_RETURN(membership_, Membership::Join(store_, 0));
    client_.emplace(membership_->endpoint());
    return OkStatus();
  }

  void RemoveSnapshot() const {
    std::error_code ignored;
    remove_all(Path(store_) / kSnapshotDirectory, ignored);
  }

  std::string store_ = ".winnow";
  bool json_ = false;
  std::optional<FileLock> lock_;
  std::unique_ptr<Membership> membership_;
  std::optional<Client> client_;
};

class Backup : public Upkeep {
 public:
  void Declare(Flags& flags) override {
    flags.Required("BACKUP", backup_, "The directory to write");
    Upkeep::Declare(flags);
  }

 private:
  StatusOr<std::string> Do(Json& json) override {
    RETURN_IF_ERROR(CheckVacant(backup_));
    RETURN_IF_ERROR(Connect());
    const absl::Cleanup remove = [&] { RemoveSnapshot(); };
    const int64_t taken = NowUnixMs();
    RETURN_IF_ERROR(client_->Snapshot());
    ASSIGN_OR_RETURN(const BackupFacts facts, WriteBackup(store_, backup_, taken));
    json.Key("taken_unix_ms").Any(taken).Key("files").Count(facts.files);
    json.Key("bytes").Count(facts.bytes);
    return fmt::format("wrote {}, {}, to {}", Counted(facts.files, "file"), Megabytes(facts.bytes),
                       Printable(backup_));
  }

  std::string backup_;
};

class RestoreStore : public Upkeep {
 public:
  void Declare(Flags& flags) override {
    flags.Required("BACKUP", backup_, "A directory that `winnow backup` wrote");
    Upkeep::Declare(flags);
  }

 private:
  StatusOr<std::string> Do(Json& json) override {
    ASSIGN_OR_RETURN(const StoreDirectory directory, StoreDirectory::Open(store_));
    ASSIGN_OR_RETURN(const FileLock start, directory.StartLock());
    RETURN_IF_ERROR(start.Await(FileLock::Mode::kExclusive));
    ASSIGN_OR_RETURN(const FileLock server, directory.ServerLock());
    if (!server.Try(FileLock::Mode::kExclusive)) {
      return BadInput("a coordinator is using {}; give --store a new directory", store_);
    }
    ASSIGN_OR_RETURN(const Restored restored, Restore(backup_, store_, NowUnixMs()));
    json.Key("taken_unix_ms").Any(restored.backup.taken_unix_ms).Key("jobs").Count(restored.jobs);
    json.Key("running").Count(restored.running);
    json.Key("next_job").Text(std::to_string(restored.next_job));
    return fmt::format(
        "restored {} as of {:%F %T}\n"
        "  {} running then, and will redo all work since\n"
        "  later jobs are gone: submit them again; ids go on from {}\n"
        "  tokens are as they were then: revoke again any that you have revoked since",
        Counted(restored.jobs, "job"), fmt::localtime(restored.backup.taken_unix_ms / 1000),
        Counted(restored.running, "job") + (restored.running == 1 ? " was" : " were"),
        restored.next_job);
  }

  std::string backup_;
};

class Prune : public Upkeep {
 public:
  void Declare(Flags& flags) override {
    flags.Required("--older-than TIME", age_, "Jobs that ended this long ago, such as 90d");
    flags.Words("--db NAME", dbs_, "Instead of jobs: these DBs' versions, but for the latest");
    flags.Switch("--dry-run", dry_run_, "Only say what would go");
    Upkeep::Declare(flags);
  }

 private:
  StatusOr<std::string> Do(Json& json) override {
    RETURN_IF_ERROR(Connect());
    pb::Pruning pruning;
    pruning.set_before_unix_ms(NowUnixMs() - age_ / 1ms);
    pruning.set_dry_run(dry_run_);
    json.Key("dry_run").Flag(dry_run_);
    return dbs_.empty() ? PruneJobs(pruning, json) : PruneVersions(pruning, json);
  }

  const char* Removed() const { return dry_run_ ? "would remove" : "removed"; }

  StatusOr<std::string> PruneVersions(pb::Pruning pruning, Json& json) {
    std::vector<std::string> names;
    std::string text;
    for (const std::string& db : dbs_) {
      RETURN_IF_ERROR(CheckDbName(db));
      pruning.set_db(db);
      ASSIGN_OR_RETURN(const pb::Pruned pruned, client_->Prune(pruning));
      for (const uint32_t number : pruned.versions()) {
        text += names.emplace_back(fmt::format("{}@{}", db, number)) + "\n";
      }
    }
    json.Key("versions").Texts(names);
    return fmt::format("{}{} {}", text, Removed(), Counted(names.size(), "version"));
  }

  StatusOr<std::string> PruneJobs(const pb::Pruning& pruning, Json& json) {
    ASSIGN_OR_RETURN(const pb::Pruned pruned, client_->Prune(pruning));
    std::string text;
    json.Key("jobs").Array();
    for (const pb::JobRecord& job : pruned.jobs()) {
      json.Text(JobId(job));
      text += fmt::format("job {} ({})\n", job.id(), Clipped(job.name(), 60));
    }
    json.EndArray().Key("files").Count(pruned.blobs()).Key("file_bytes").Count(pruned.blob_bytes());
    return fmt::format("{}{} {}, and {} ({}) that no other job needs", text, Removed(),
                       Counted(pruned.jobs_size(), "job"), Counted(pruned.blobs(), "file"),
                       Megabytes(pruned.blob_bytes()));
  }

  Duration age_{0};
  std::vector<std::string> dbs_;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> BackupCommand() { return std::make_unique<Backup>(); }
std::unique_ptr<Command> RestoreCommand() { return std::make_unique<RestoreStore>(); }
std::unique_ptr<Command> PruneCommand() { return std::make_unique<Prune>(); }

}  // namespace winnow
