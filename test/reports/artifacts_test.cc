#include "reports/artifacts.h"

#include <archive.h>
#include <archive_entry.h>

#include "test/reports/fake_job.h"

namespace winnow {
namespace {

using testing::HasSubstr;

struct Entry {
  std::string name;
  std::string content;  // Or a link's target.
  enum { kFile, kDirectory, kSymlink, kHardLink, kPipe } kind = kFile;
  int64_t hole = 0;  // Bytes of zeros after the content, which take no room in the archive.
};

std::string Archive(const std::vector<Entry>& entries) {
  std::string bytes(1 << 20, '\0');
  size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter_zstd(writer);
  archive_write_set_format_pax_restricted(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content, kind, hole] : entries) {
    constexpr mode_t kTypes[] = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFREG, AE_IFIFO};
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, kTypes[kind] | 04777);
    if (kind == Entry::kSymlink) archive_entry_set_symlink(entry, content.c_str());
    if (kind == Entry::kHardLink) archive_entry_set_hardlink(entry, content.c_str());
    if (kind == Entry::kFile) archive_entry_set_size(entry, content.size() + hole);
    if (hole > 0) archive_entry_sparse_add_entry(entry, 0, content.size());
    archive_write_header(writer, entry);
    if (kind == Entry::kFile) archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

class Artifacts : public ScratchTest {
 protected:
  Artifacts() { std::filesystem::create_directory(scratch_ / "outside"); }
  ~Artifacts() override { EXPECT_TRUE(std::filesystem::is_empty(scratch_ / "outside")); }

  std::string Extract(const std::vector<Entry>& entries) {
    return Message(ExtractArchive(Archive(entries), scratch_ / "out"));
  }
  std::string Listing() {
    return Shell("find out -mindepth 1 -printf '%P %y %m\\n' | LC_ALL=C sort");
  }
};

TEST_F(Artifacts, FilesAndDirectoriesComeBackOwnerOnly) {
  EXPECT_EQ(Extract({{"./a/b/log", "text"}, {"empty/", "", Entry::kDirectory}, {"caf\xe9", ""}}),
            "");
  EXPECT_EQ(Listing(), "a d 700\na/b d 700\na/b/log f 700\ncaf\xe9 f 700\nempty d 700\n");
  EXPECT_EQ(ReadFile(scratch_ / "out/a/b/log", 100).value(), "text");
}

TEST_F(Artifacts, APathThatLeavesTheDestinationIsRefused) {
  for (const std::string& name :
       std::vector<std::string>{"../outside/x", "a/../../outside/x", scratch_ / "outside/x"}) {
    EXPECT_THAT(Extract({{name, "x"}}), HasSubstr("outside the destination"));
  }
}

TEST_F(Artifacts, LinksInTheArchiveAreLeftOut) {
  EXPECT_EQ(Extract({{"link", "../outside", Entry::kSymlink},
                     {"link/x", "x"},
                     {"hard", Saved("secret", "s"), Entry::kHardLink},
                     {"pipe", "", Entry::kPipe}}),
            "");
  EXPECT_EQ(Listing(), "link d 700\nlink/x f 700\n");
}

TEST_F(Artifacts, WhatIsInTheDestinationIsNeitherFollowedNorReplaced) {
  ASSERT_EQ(Shell("mkdir out && ln -s ../outside out/dir && ln -s ../outside/x out/file && echo "
                  "mine >out/old"),
            "");
  EXPECT_THAT(Extract({{"dir/x", "x"}}), HasSubstr("is a link"));
  EXPECT_THAT(Extract({{"file", "x"}}), HasSubstr("already exists"));
  EXPECT_THAT(Extract({{"old", "x"}}), HasSubstr("already exists"));
  EXPECT_EQ(ReadFile(scratch_ / "out/old", 100).value(), "mine\n");
}

TEST_F(Artifacts, AnArchiveOverTheLimitsIsRefusedBeforeItIsWritten) {
  EXPECT_THAT(Extract({{"huge", "x", Entry::kFile, kMaxExtractedBytes}}),
              HasSubstr("over the limit"));
  std::string deep;
  for (int depth = 0; depth < 300; ++depth) deep += "d/";
  EXPECT_THAT(Extract({{deep + "x", "x"}}), HasSubstr("over the limit"));
  EXPECT_EQ(Listing(), "");
}

TEST_F(Artifacts, ADamagedArchiveSaysSo) {
  EXPECT_THAT(Message(ExtractArchive(Archive({{"a", "text"}}).substr(0, 30), scratch_ / "out")),
              HasSubstr("damaged"));
}

TEST_F(Artifacts, EachFailingCaseGetsADirectory) {
  FakeJob job(pb::Job::SWEEP, {{"A", List({"../outside", "b", "c"})}});
  pb::Attempt failure = Failed(pb::RUN_ERROR, "crash");
  failure.set_has_artifacts(true);
  for (const Index index : {0, 1}) {
    job.Put(index, {failure, Rerun(Passed())});
    job.PutArtifacts(index, Archive({{"log", std::to_string(index)}}));
  }
  const auto extract = [&](const char* config, const char* destination) {
    return Written([&](const Sink& sink) {
      return ExtractArtifacts(job, "", config, scratch_ / destination, sink);
    });
  };
  EXPECT_EQ(LinesOf(extract("", "out")).size(), 2);
  EXPECT_EQ(ReadFile(scratch_ / "out/1-0-A=___outside/log", 100).value(), "0");
  EXPECT_EQ(extract("A=b", "one"), (scratch_ / "one/1-1-A=b\tA=b\n").string());
  EXPECT_THAT(extract("A=c", "none"), HasSubstr("no artifacts"));
}

}  // namespace
}  // namespace winnow
