#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

// What is wrong with a stand-in GPU: the word in the file that has its number (from 0) as a name,
// in the directory STAND_IN_HIP_WARD.
//
//   faults, hangs   whenever it is waited for
//   corrupts        each copy to the host
//   miscalculates   `salted`, and nothing else
//   rejects         all code objects
//   dead            it gives no stream
//
// A number after the word puts it off until one process has run `salted` so many times.
class Ailment {
 public:
  explicit Ailment(int gpu) {
    const char* ward = std::getenv("STAND_IN_HIP_WARD");
    if (ward == nullptr) return;
    path_ = std::string(ward) + "/" + std::to_string(gpu);
    std::ifstream(path_) >> word_ >> delay_;
  }

  bool Is(const std::string& word) const { return word_ == word && delay_ == 0; }
  void Become(const std::string& word) const { std::ofstream(path_) << word; }

  void CountKernel() const {
    static int kernels = 0;
    if (++kernels == delay_) Become(word_);
  }

  void FaultOrHang() const {
    while (Is("hangs")) pause();
    if (!Is("faults")) return;
    std::fputs("HW Exception by GPU node-1\n", stderr);
    std::abort();
  }

 private:
  std::string path_;
  std::string word_;
  int delay_ = 0;
};
