#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include "coordinator/database.h"

namespace winnow {
namespace {

rocksdb::Options StoreOptions() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kZSTD;
  // Small enough that a restart replays its log at once, and that memory stays modest.
  options.write_buffer_size = 16 << 20;
  options.level_compaction_dynamic_level_bytes = true;
  // Nearly every read asks about a candidate that has no result yet.
  options.memtable_prefix_bloom_size_ratio = 0.05;
  options.memtable_whole_key_filtering = true;
  rocksdb::BlockBasedTableOptions table;
  // A false positive unpacks a whole block, which takes as long as recording twenty results.
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(16));
  table.block_size = 32 << 10;
  table.block_cache = rocksdb::NewLRUCache(16 << 20);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  // The default stops at any damage and silently drops the rest of the log.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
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

class RocksDatabase : public Database {
 public:
  explicit RocksDatabase(Path directory) : directory_(std::move(directory)) {}

  Status Open() {
    rocksdb::DB* opened = nullptr;
    RETURN_IF_ERROR(Convert(rocksdb::DB::Open(StoreOptions(), directory_, &opened)));
    db_.reset(opened);
    return OkStatus();
  }

  StatusOr<std::optional<std::string>> Get(std::string_view key) const override {
    std::string value;
    const rocksdb::Status status = db_->Get({}, key, &value);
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
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options));
    for (at->Seek(std::max(prefix, from)); at->Valid(); at->Next()) {
      if (!visit(at->key().ToStringView(), at->value().ToStringView())) break;
    }
    return Convert(at->status());
  }

  Status Write(const Batch& batch) override {
    rocksdb::WriteBatch writes;
    for (const std::string& prefix : batch.erased_prefixes) {
      RETURN_IF_ERROR(Convert(writes.DeleteRange(prefix, After(prefix))));
    }
    for (const auto& [key, value] : batch.puts) RETURN_IF_ERROR(Convert(writes.Put(key, value)));
    rocksdb::WriteOptions options;
    options.sync = true;
    return Convert(db_->Write(options, &writes));
  }

 private:
  Status Convert(const rocksdb::Status& status) const {
    if (status.ok()) return OkStatus();
    if (status.IsCorruption()) {
      return absl::DataLossError(
          fmt::format("the store in {} is damaged ({}); restore it from a copy, or use a new one",
                      directory_.string(), status.ToString()));
    }
    return Broken("the store in {} failed: {}", directory_.string(), status.ToString());
  }

  Path directory_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace

StatusOr<std::unique_ptr<Database>> OpenRocksDatabase(const Path& directory) {
  auto database = std::make_unique<RocksDatabase>(directory);
  RETURN_IF_ERROR(database->Open());
  return database;
}

}  // namespace winnow
