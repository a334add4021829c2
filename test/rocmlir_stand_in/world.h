// The pretend build directory that this process was started from, its clock, GPUs and account.
#pragma once

#include "test/rocmlir_stand_in/text.h"

namespace stand_in {

// Before anything else.
void Enter(const std::string& tool, const Words& arguments);

const std::string& ToolName();
std::string BuildPath(const std::string& name);
std::string StatePath(const std::string& name);
std::string Setting(const std::string& name, const std::string& otherwise);
double Setting(const std::string& name, double otherwise);
bool DialectIn(std::string_view spaced_dialects);
bool IsTriton();

void Sleep(double pretend_ms);
[[noreturn]] void Hang();
[[noreturn]] void Crash(int signal, const std::string& message);

// `fields` is JSON, with a comma before each member.
void Record(const std::string& event, const std::string& fields);
std::string Field(const std::string& name, const std::string& text);
std::string Field(const std::string& name, double number);

struct Gpu {
  int number = -1;
  std::string arch;
};

// The first visible GPU, held until the process ends.
Gpu TakeGpu(bool alone);
// For a process that has it and runs nothing there, and for when it begins to time.
void RestGpu();
void UseGpuAlone();
std::string ChipOf(const std::string& arch);  // Empty if there is none.

// As test/hip_stand_in reports.
inline constexpr int kComputeUnits = 304;
int ChipletsOf(const std::string& chip);

}  // namespace stand_in
