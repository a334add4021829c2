// What a shared object must export to be a kernel for the host.
#pragma once

namespace winnow {

// Calls the kernel once. As in a GPU launch, arguments[i] points at the value of parameter i: at
// the scalar, or at the pointer to the buffer.
using HostKernel = void (*)(void** arguments);

// Names an array of size_t with the size of each of the kernel's parameters and then a 0.
inline constexpr const char* kHostArgumentSizes = "winnow_argument_sizes";

}  // namespace winnow
