#include "backends/kernel/code_cache.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "test/compiler/fixture.h"

namespace winnow {
namespace {

constexpr uint64_t kLimit = 400 << 10;

std::string ValueOf(int key) { return std::string(3000 + key % 7 * 1000, 'a' + key % 26); }

class Cache : public CompilerFixture {
 protected:
  uint64_t Size() const {
    uint64_t size = 0;
    for (const auto& entry : std::filesystem::directory_iterator(workspace_.files))
      size += entry.file_size();
    return size;
  }

  const CodeCache cache_{workspace_.files, kLimit};
};

TEST_F(Cache, KeepsWhatIsUsedAndStaysWithinItsLimit) {
  cache_.Put("used", "often");
  for (int key = 0; key < 300; ++key) {
    cache_.Put(std::to_string(key), ValueOf(key));
    // A file's time is as coarse as the kernel's tick.
    if (key % 10 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(11));
    ASSERT_EQ(cache_.Get("used"), "often");
    ASSERT_LE(Size(), kLimit);
  }
  EXPECT_EQ(cache_.Get("0"), std::nullopt);
  EXPECT_EQ(cache_.Get("299"), ValueOf(299));
}

TEST_F(Cache, ADamagedEntryIsAMiss) {
  cache_.Put("key", "value");
  const std::string whole = ReadFile(workspace_.files / "key", kLimit).value();
  for (size_t i = 0; i < whole.size(); ++i) {
    Write("key", whole.substr(0, i));
    EXPECT_EQ(cache_.Get("key"), std::nullopt);
    Write("key", std::string(whole).replace(i, 1, "?"));
    EXPECT_EQ(cache_.Get("key"), std::nullopt);
  }
  Write("other", whole);
  EXPECT_EQ(cache_.Get("other"), std::nullopt);
}

TEST_F(Cache, SurvivesWritersThatAreKilled) {
  for (int round = 0; round < 10; ++round) {
    std::vector<pid_t> writers;
    for (int i = 0; i < 2; ++i) {
      writers.push_back(fork());
      ASSERT_GE(writers.back(), 0);
      for (int key = 0; writers.back() == 0; key = (key + 1) % 200)
        cache_.Put(std::to_string(key), ValueOf(key));
    }
    for (int key = 0, hits = 0; hits < 50; key = (key + 1) % 200) {
      const std::optional<std::string> value = cache_.Get(std::to_string(key));
      hits += value.has_value();
      EXPECT_EQ(value.value_or(ValueOf(key)), ValueOf(key));
    }
    for (const pid_t writer : writers) {
      kill(writer, SIGKILL);
      waitpid(writer, nullptr, 0);
    }
  }
  cache_.Put("last", "value");
  EXPECT_LE(Size(), kLimit);
}

}  // namespace
}  // namespace winnow
