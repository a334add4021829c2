#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <future>
#include <map>

#include "core/digest.h"
#include "toolchain/manifest.h"
#include "toolchain/tool_cache.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;
using Entry = pb::Manifest::Entry;
using Files = std::map<std::string, std::string>;
using testing::HasSubstr;

constexpr uint64_t kBlock = 4096;

// Has a map in place of a coordinator.
class Cache : public testing::Test {
 protected:
  Cache() {
    std::string pattern = fs::temp_directory_path() / "winnow-tools-XXXXXX";
    top_ = fs::canonical(mkdtemp(pattern.data()));
    Restart(1 << 30);
  }
  ~Cache() override { remove_all(top_); }

  void Restart(uint64_t bound) { cache_ = std::make_unique<ToolCache>(top_ / "cache", bound); }

  Path Write(const std::string& name, const Files& files) {
    for (const auto& [file, contents] : files) {
      create_directories((top_ / name / file).parent_path());
      std::ofstream(top_ / name / file) << contents;
    }
    return top_ / name;
  }

  std::string Put(const std::string& bytes) {
    return blobs_.emplace(Digest().Append(bytes).Hex(), bytes).first->first;
  }

  std::string Publish(const Path& root) {
    const pb::Manifest manifest = ScanDirectory(root).value();
    for (const Entry& entry : manifest.entries()) {
      for (int i = 0; i < entry.chunks_size(); ++i) {
        Put(ReadChunk(PathOf(root, entry), entry.size(), i).value());
      }
    }
    return Put(manifest.SerializeAsString());
  }

  std::string OneBlock(const std::string& name) { return Publish(Write(name, {{"f", name}})); }

  StatusOr<std::shared_ptr<const Path>> Lend(const std::string& fingerprint) {
    chunks_ = 0;
    const auto fetch = [&](const std::string& digest) -> StatusOr<std::string> {
      if (digest != fingerprint && chunks_++ >= cut_after_) return Broken("cut off");
      return blobs_.at(digest);
    };
    return cache_->Lend(fingerprint, {fetch, [&](const Status&) { waiting_.set_value(); }});
  }

  int ChunksFor(const std::string& fingerprint) {
    EXPECT_EQ(FingerprintOf(ScanDirectory(*Lend(fingerprint).value()).value()), fingerprint);
    return chunks_;
  }

  Path top_;
  std::map<std::string, std::string> blobs_;
  std::unique_ptr<ToolCache> cache_;
  std::atomic<int> chunks_ = 0;
  int cut_after_ = 1000;
  std::promise<void> waiting_;
};

TEST_F(Cache, KeepsLinksRunBitsAndEmptyThings) {
  const Path tools = Write("tools", {{"bin/cc", "same"}, {"doc", "same"}, {"a b\n\xff/empty", ""}});
  chmod((tools / "bin/cc").c_str(), 0700);
  create_directory(tools / "hollow");
  fs::create_symlink("cc", tools / "bin/c++");
  fs::create_symlink(tools / "bin/cc", tools / "hollow/absolute");
  fs::create_symlink("/usr/bin/env", tools / "system");
  const auto root = Lend(Publish(tools)).value();
  EXPECT_EQ(status(*root / "bin/c++").permissions(), static_cast<fs::perms>(0555));
  EXPECT_EQ(status(*root / "doc").permissions(), static_cast<fs::perms>(0444));
  EXPECT_EQ(read_symlink(*root / "hollow/absolute"), "../bin/cc");
  EXPECT_EQ(read_symlink(*root / "system"), "/usr/bin/env");
  EXPECT_EQ(file_size(*root / "a b\n\xff/empty"), 0);
}

TEST_F(Cache, AFingerprintFollowsContentsAndRunBitsButNotPlaceOrDates) {
  const auto fingerprint = [&](const Path& path) { return cache_->Fingerprint(path, {}).value(); };
  const Path one = Write("one", {{"bin/cc", "a"}});
  const std::string original = fingerprint(one);
  const Path two = Write("two", {{"bin/cc", "a"}});
  last_write_time(two / "bin/cc", fs::file_time_type::clock::now() - std::chrono::hours(9));
  EXPECT_EQ(fingerprint(two), original);
  chmod((two / "bin/cc").c_str(), 0700);
  EXPECT_NE(fingerprint(two), original);
  rename(Write("three", {{"cc", "b"}}) / "cc", one / "bin/cc");
  EXPECT_NE(fingerprint(one), original);
}

TEST_F(Cache, FetchesOnlyWhatChangedEvenAfterARestart) {
  EXPECT_EQ(ChunksFor(Publish(Write("old", {{"a", "1"}, {"b", "2"}, {"c", "3"}}))), 3);
  Restart(1 << 30);
  EXPECT_EQ(ChunksFor(Publish(Write("new", {{"a", "1"}, {"moved/b", "2"}, {"c", "4"}}))), 1);
}

TEST_F(Cache, ResumesInTheMiddleOfAFile) {
  const std::string large = std::string(kChunkBytes, 'a') + std::string(kChunkBytes, 'b') + "c";
  const std::string tools = Publish(Write("tools", {{"large", large}}));
  cut_after_ = 2;
  EXPECT_THAT(Message(Lend(tools).status()), HasSubstr("cut off"));
  Restart(1 << 30);
  EXPECT_EQ(ChunksFor(tools), 1);
}

TEST_F(Cache, WhatOneJobDidToItsToolsDoesNotReachTheNext) {
  const std::string tools = Publish(Write("tools", {{"a", "1"}, {"b", "2"}}));
  {
    const auto root = Lend(tools).value();
    permissions(*root / "a", fs::perms::owner_all);
    std::ofstream(*root / "a") << "x";
    permissions(*root / "a", static_cast<fs::perms>(0444));
    std::ofstream(*root / "litter") << "x";
  }
  EXPECT_EQ(ChunksFor(tools), 1);
}

TEST_F(Cache, EvictsWhatWasUsedLongestAgoAndNeverWhatIsInUse) {
  Restart(3 * kBlock);
  const auto held = Lend(OneBlock("held")).value();
  for (const char* name : {"a", "b", "a", "c"}) ChunksFor(OneBlock(name));
  EXPECT_EQ(std::distance(fs::directory_iterator(top_ / "cache/objects"), {}), 3);
  EXPECT_EQ(hard_link_count(*held / "f"), 2);
  EXPECT_EQ(ChunksFor(OneBlock("a")), 0);
  EXPECT_EQ(ChunksFor(OneBlock("b")), 1);
}

TEST_F(Cache, WaitsForRoomAndRefusesWhatCanNeverFit) {
  Restart(kBlock);
  EXPECT_THAT(Message(Lend(Publish(Write("large", {{"a", "1"}, {"b", "2"}}))).status()),
              HasSubstr("--tool-cache"));
  auto held = Lend(OneBlock("held")).value();
  const std::string next = OneBlock("next");
  auto fetched = std::async(std::launch::async, [&] { return ChunksFor(next); });
  waiting_.get_future().wait();
  EXPECT_EQ(chunks_, 0);
  held.reset();
  EXPECT_EQ(fetched.get(), 1);
}

TEST_F(Cache, ADirectoryStaysUntilItsLastUserGoes) {
  auto first = Lend(OneBlock("tools")).value();
  auto second = Lend(OneBlock("tools")).value();
  const Path root = *first;
  first.reset();
  EXPECT_TRUE(exists(root / "f"));
  second.reset();
  EXPECT_FALSE(exists(root));
}

TEST_F(Cache, NoListOfFilesWritesOutsideTheCache) {
  const Path outside = top_ / "outside";
  create_directory(outside);
  using Listing = std::vector<std::pair<std::string, Entry::Kind>>;
  const std::vector<Listing> listings = {
      {{outside / "f", Entry::FILE}},
      {{"../../../outside/f", Entry::FILE}},
      {{"..", Entry::DIRECTORY}, {"../f", Entry::FILE}},
      {{"l", Entry::LINK}, {"l/f", Entry::FILE}},
      {{"l", Entry::LINK}, {"l/f", Entry::LINK}},
      {{"l", Entry::LINK}, {"l", Entry::DIRECTORY}, {"l/f", Entry::FILE}},
      {{"l", Entry::LINK}, {"l/", Entry::DIRECTORY}, {"l//f", Entry::FILE}},
      {{"l", Entry::LINK}, {std::string("l\0", 2), Entry::FILE}},
      {{"", Entry::FILE}}};
  for (const Listing& listing : listings) {
    pb::Manifest manifest;
    for (const auto& [name, kind] : listing) {
      Entry& entry = *manifest.add_entries();
      entry.set_name(name);
      entry.set_kind(kind);
      if (kind == Entry::LINK) entry.set_target(outside);
    }
    EXPECT_TRUE(IsBadInput(Lend(Put(manifest.SerializeAsString())).status()))
        << manifest.DebugString();
  }
  EXPECT_TRUE(IsBadInput(Lend("../../outside/f").status()));
  EXPECT_TRUE(is_empty(outside));
}

TEST_F(Cache, AFileCannotBeLargerThanItIsListed) {
  pb::Manifest manifest;
  Entry& entry = *manifest.add_entries();
  entry.set_name("f");
  entry.set_size(1);
  entry.add_chunks(Put("more than one byte"));
  EXPECT_THAT(Message(Lend(Put(manifest.SerializeAsString())).status()), HasSubstr("size"));
}

}  // namespace
}  // namespace winnow
