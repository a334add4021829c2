#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/version.h>

#include <chrono>
#include <mutex>

#include "coordinator/database.h"
#include "coordinator/witness.h"

namespace winnow {
namespace {

// What DB::Open fills in.
using Opened =
    std::conditional_t<(ROCKSDB_MAJOR >= 10), std::unique_ptr<rocksdb::DB>, rocksdb::DB*>;

using Clock = std::chrono::steady_clock;
using Db = std::shared_ptr<rocksdb::DB>;

constexpr auto kRetryInterval = std::chrono::milliseconds(500);
// A process that has written less is likely to exit at once. It leaves that in the log, and starts
// no compaction, which would only be abandoned.
constexpr uint64_t kLittleBytes = 256 << 10;

// RocksDB's own log file aborts the process when it is written to on a full disk. Whatever matters
// in it also comes back as a status.
class NoInfoLog : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// RocksDatabase recovers by opening the database again.
class NoSelfRecovery : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }
};

rocksdb::Options StoreOptions() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kZSTD;
  // Small enough that a restart replays its log at once, and that memory stays modest.
  options.write_buffer_size = 16 << 20;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_bytes_for_level_base = 4 * options.write_buffer_size;
  // Nearly every read asks about a candidate that has no result yet.
  options.memtable_prefix_bloom_size_ratio = 0.05;
  options.memtable_whole_key_filtering = true;
  rocksdb::BlockBasedTableOptions table;
  // A false positive unpacks a whole block, which takes as long as recording twenty results.
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(16));
  table.block_size = 32 << 10;
  // Filters and indices are read in small parts as they are needed, so that neither the time to
  // open a store nor its memory grows with its results.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.cache_index_and_filter_blocks = true;
  table.block_cache = rocksdb::NewLRUCache(16 << 20);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  // This stops at any damage and silently drops the rest of the log; the witness says if that may
  // be.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  options.db_host_id = "";
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.info_log = std::make_shared<NoInfoLog>();
  options.listeners.push_back(std::make_shared<NoSelfRecovery>());
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

// The least key above every key with this prefix. Prefixes start with a letter, so there is one.
std::string After(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  ++end.back();
  return end;
}

// Each start that writes turns the last one's log into a table, which every later one has to open.
void JoinSmallTables(rocksdb::DB& db) {
  constexpr size_t kMostSmallTables = 8;
  rocksdb::ColumnFamilyMetaData tables;
  db.GetColumnFamilyMetaData(&tables);
  std::vector<std::string> newest;
  for (const rocksdb::SstFileMetaData& table : tables.levels[0].files) {
    if (table.size > kLittleBytes) break;
    newest.push_back(table.name);
  }
  if (newest.size() < kMostSmallTables) return;
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kZSTD;
  db.CompactFiles(options, newest, /*output_level=*/0).PermitUncheckedError();
}

// The database is open only to read until there is something to write, which spares a command that
// only looks a dozen syncs. It is so again after a failed write, since RocksDB then refuses all
// others and its log may end in half a record: opening it to write recovers as from a crash.
class RocksDatabase : public DiskDatabase {
 public:
  explicit RocksDatabase(Path directory) : directory_(std::move(directory)) {}

  ~RocksDatabase() override {
    const Db writer = writer_.lock();
    if (writer && busy()) writer->Flush({}).PermitUncheckedError();
  }

  Status Open(const std::function<void(const std::string&)>& warn) {
    const Witness::Marks marks = Witness::Read(witness_path());
    if (marks.latest == 0) return OpenToWrite();
    StatusOr<Db> db = OpenToRead();
    if (!db.ok()) return absl::DataLossError(db.status().message());
    const uint64_t found = (*db)->GetLatestSequenceNumber();
    Use(*std::move(db));
    if (found >= marks.latest) return OkStatus();
    const std::string loss =
        fmt::format("{} can be read only up to change {} of {}", NewestLog(), found, marks.latest);
    if (found < marks.settled) {
      return absl::DataLossError(fmt::format(
          "{}. To go on without the later changes instead, delete {}; lost results are then redone",
          Message(Damaged(loss)), witness_path().string()));
    }
    if (warn) warn(loss + "; the work that was recorded at its torn end is redone");
    return OpenToWrite();
  }

  StatusOr<std::optional<std::string>> Get(std::string_view key) const override {
    std::string value;
    const rocksdb::Status status = db()->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    RETURN_IF_ERROR(Convert(status));
    return value;
  }

  Status Scan(std::string_view prefix, std::string_view from, const Visit& visit) const override {
    const std::string end = After(prefix);
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const Db held = db();
    const std::unique_ptr<rocksdb::Iterator> at(held->NewIterator(options));
    for (at->Seek(std::max(prefix, from)); at->Valid(); at->Next()) {
      if (!visit(at->key().ToStringView(), at->value().ToStringView())) break;
    }
    return Convert(at->status());
  }

  Status Write(const Batch& batch) override {
    ASSIGN_OR_RETURN(const Db held, Writer());
    rocksdb::WriteBatch writes;
    for (const std::string& prefix : batch.erased_prefixes) {
      RETURN_IF_ERROR(Convert(writes.DeleteRange(prefix, After(prefix))));
    }
    for (const auto& [key, value] : batch.puts) RETURN_IF_ERROR(Convert(writes.Put(key, value)));
    rocksdb::WriteOptions options;
    options.sync = true;
    const std::lock_guard lock(writing_);
    Settle(Convert(held->Write(options, &writes)));
    RETURN_IF_ERROR(failure_);
    witness_->Wrote(held->GetLatestSequenceNumber(), writes.GetDataSize());
    if (busy()) return OkStatus();
    written_bytes_ += writes.GetDataSize();
    if (busy()) held->EnableAutoCompaction({held->DefaultColumnFamily()}).PermitUncheckedError();
    return OkStatus();
  }

  Status Snapshot(const Path& directory) override {
    ASSIGN_OR_RETURN(const Db held, Writer());
    rocksdb::Checkpoint* made = nullptr;
    RETURN_IF_ERROR(Convert(rocksdb::Checkpoint::Create(held.get(), &made)));
    return Convert(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(directory));
  }

  Status Compact() override {
    ASSIGN_OR_RETURN(const Db held, Writer());
    rocksdb::CompactRangeOptions options;
    options.exclusive_manual_compaction = false;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    return Convert(held->CompactRange(options, nullptr, nullptr));
  }

 private:
  bool busy() const { return written_bytes_ > kLittleBytes; }
  Path witness_path() const { return directory_ / "witness"; }

  Db db() const {
    const std::lock_guard lock(mutex_);
    return db_;
  }

  void Use(Db db) {
    const std::lock_guard lock(mutex_);
    db_.swap(db);
  }

  StatusOr<Db> Writer() {
    const std::lock_guard lock(writing_);
    if (writer_.expired() && Clock::now() >= retry_at_) Settle(OpenToWrite());
    RETURN_IF_ERROR(failure_);
    return db();
  }

  Status OpenToWrite() {
    rocksdb::Options options = StoreOptions();
    options.disable_auto_compactions = !busy();
    Opened opened{};
    RETURN_IF_ERROR(Convert(rocksdb::DB::Open(options, directory_, &opened)));
    Db db(std::move(opened));  // NOLINT(performance-move-const-arg): see Opened.
    ASSIGN_OR_RETURN(witness_, Witness::Start(witness_path(), db->GetLatestSequenceNumber()));
    if (!busy()) JoinSmallTables(*db);
    writer_ = db;
    Use(std::move(db));
    return OkStatus();
  }

  StatusOr<Db> OpenToRead() const {
    rocksdb::Options options = StoreOptions();
    options.create_if_missing = false;
    Opened opened{};
    RETURN_IF_ERROR(Convert(rocksdb::DB::OpenForReadOnly(options, directory_, &opened)));
    return Db(std::move(opened));  // NOLINT(performance-move-const-arg): see Opened.
  }

  // Takes note of how an attempt to write ended.
  void Settle(Status status) {
    failure_ = std::move(status);
    if (failure_.ok()) return;
    retry_at_ = Clock::now() + kRetryInterval;
    if (db() != writer_.lock()) return;
    // A flush that is still under way may take a file away from under the first try.
    for (int tries = 0; tries < 3; ++tries) {
      if (StatusOr<Db> reader = OpenToRead(); reader.ok()) return Use(*std::move(reader));
    }
  }

  std::string NewestLog() const {
    Path newest;
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(directory_, ignored)) {
      if (file.path().extension() == ".log") newest = std::max(newest, file.path().filename());
    }
    return newest.empty() ? "its log is missing, so it" : "its log " + newest.string();
  }

  Status Damaged(const std::string& how) const {
    return absl::DataLossError(fmt::format(
        "the store in {} is damaged: {}. `winnow restore` makes a new one from a backup",
        directory_.string(), how));
  }

  Status Convert(const rocksdb::Status& status) const {
    if (status.ok()) return OkStatus();
    if (status.IsCorruption()) return Damaged(status.ToString());
    if (status.IsNoSpace()) {
      return absl::ResourceExhaustedError(fmt::format(
          "the disk of the store in {} is full; no job or result is taken until there is space",
          directory_.parent_path().string()));
    }
    return Broken("the store in {} failed: {}", directory_.string(), status.ToString());
  }

  const Path directory_;
  mutable std::mutex mutex_;
  Db db_;  // Guarded by mutex_.

  std::mutex writing_;                 // Guards the rest.
  std::weak_ptr<rocksdb::DB> writer_;  // It locks the directory until its last reader is done.
  std::optional<Witness> witness_;
  uint64_t written_bytes_ = 0;
  Status failure_;
  Clock::time_point retry_at_;
};

}  // namespace

StatusOr<std::unique_ptr<DiskDatabase>> OpenRocksDatabase(
    const Path& directory, const std::function<void(const std::string&)>& warn) {
  auto database = std::make_unique<RocksDatabase>(directory);
  RETURN_IF_ERROR(database->Open(warn));
  return database;
}

}  // namespace winnow
