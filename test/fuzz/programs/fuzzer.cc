// fuzzer                              lists the targets
// fuzzer TARGET [FLAG...] DIRECTORY   adds the seeds to that corpus, and runs libFuzzer on it
// fuzzer TARGET FILE                  runs one input
#include <algorithm>
#include <cstdlib>

#include "test/fuzz/targets.h"

namespace {

const winnow::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {

size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace winnow;
  for (const fuzz::Target& target : fuzz::Targets()) {
    if (*count == 1) fmt::print("{}\n", target.name);
    if (*count > 2 && (*arguments)[1] == std::string_view(target.name)) chosen = &target;
  }
  if (*count == 1) std::exit(0);
  if (chosen == nullptr) {
    fmt::print(stderr, "usage: fuzzer TARGET [FLAG...] DIRECTORY|FILE; test/fuzz lists them\n");
    std::exit(2);
  }
  std::shift_left(*arguments + 1, *arguments + (*count)--, 1);
  if (const Path corpus = (*arguments)[*count - 1]; is_directory(corpus)) {
    int number = 0;
    for (const std::string& seed : SeedsOf(*chosen)) {
      fuzz::Expect(WriteFile(corpus / std::to_string(++number), seed).ok(), "a seed can be saved");
    }
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  if (seed % 3 != 0) return LLVMFuzzerMutate(data, size, most);
  std::mt19937 random(seed);
  std::string input(data, size);
  winnow::fuzz::Mutate(input, random);
  return input.copy(data, most);
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen->run({data, size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
