#pragma once

#include <cstdlib>
#include <string>

#include "process/environment.h"

namespace winnow {

// Changes to this process's environment, and so to its children's, until this object goes.
class Variables {
 public:
  Variables() = default;
  Variables(const Variables&) = delete;
  ~Variables() {
    clearenv();
    for (const auto& [name, value] : original_) Set(name, value);
  }

  void Set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
  }

  // Leaves the machine only the stand-in's GPUs, which `gpus` lists as STAND_IN_HIP_GPUS does.
  void UseStandIn(const std::string& gpus) {
    unsetenv("ROCR_VISIBLE_DEVICES");
    unsetenv("HIP_VISIBLE_DEVICES");
    Set("CUDA_VISIBLE_DEVICES", "");
    Set("STAND_IN_HIP_GPUS", gpus);
    const Path build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    const char* path = std::getenv("LD_LIBRARY_PATH");
    Set("LD_LIBRARY_PATH",
        (build / "hip_stand_in").string() + (path ? ":" + std::string(path) : ""));
  }

 private:
  const Environment original_ = OwnEnvironment();
};

}  // namespace winnow
