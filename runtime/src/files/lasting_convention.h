#pragma once

#include <array>
#include <string_view>

// All that saved machine code may rely on. Every later release keeps it, whatever else changes; one
// that needs more raises the version, and goes on serving the old one.
//
// A CPU kernel is a KernelFunction in a shared library.
// - Its `context` is only passed on to the functions below, so KernelContext may change. Given a
//   null one, it writes a ScratchNeed: an int64 of bytes, and at offset 8 a bool.
// - It runs in the default floating-point mode, and its scratch is aligned to 64 bytes.
// - It needs only the library `runtime_soname`. It imports `lasting_imports`, whose ops and dtypes
//   are those of `lasting_number`, and functions of the C library, with no symbol version.
//
// A CUDA kernel takes the pointers and the bytes of its Launch, or those that `work_for` makes of
// its SizedLaunch. It may write an ErrorRecord, whose layout therefore lasts too. Its workspace is
// aligned to 256 bytes.
//
// Kernels' own sizes go by the names that `step_symbol` and `derived_symbol` give.

namespace tenfold {

inline constexpr int lasting_convention_version = 1;

inline constexpr std::string_view runtime_soname = "libtenfold_runtime.so";

inline constexpr std::array<std::string_view, 3> lasting_imports = {
    "tenfold_compute_rare_lanes", "tenfold_parallel_for", "tenfold_scratch"};

}  // namespace tenfold
