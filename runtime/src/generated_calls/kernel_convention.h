#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>

// How generated CPU kernels are called, and what they call in turn.

namespace tenfold {

/// Changes whenever anything in this file does, so that old machine code is never run.
inline constexpr int kernel_convention_version = 2;

struct KernelContext {
  /// Aligned memory for temporaries that are too large for the stack.
  std::byte* scratch = nullptr;
  /// The distance between the scratch of one worker and the next; 0 if they share it.
  std::int64_t scratch_stride = 0;
  /// How many workers a parallel loop may use.
  std::int32_t workers = 1;
  /// What a parallel loop threw, such as an interrupt. It cannot unwind through generated code,
  /// which never looks inside this struct, so whoever called the kernel must rethrow it.
  mutable std::exception_ptr failure;
};

/// The memory that a generated kernel needs beside its buffers.
struct ScratchNeed {
  std::int64_t bytes = 0;
  bool for_each_worker = false;

  std::int64_t total(int workers) const { return for_each_worker ? bytes * workers : bytes; }
};

/// `buffers` points to the first element of each buffer, and `sizes` to the value of each symbol.
/// The result is the error word, which is 0 on success. With a null `context`, a kernel that has
/// symbols only writes its ScratchNeed for these sizes to `buffers[0]`.
using KernelFunction = std::int32_t (*)(const KernelContext* context, void* const* buffers,
                                        const std::int64_t* sizes);

using KernelTask = std::int32_t (*)(const KernelContext* context, std::int32_t index,
                                    std::uint8_t* closure);

extern "C" {

/// Runs a kernel's parallel loop on the library's pool. It stands in for `halide_do_par_for`, under
/// a name that cannot collide with a host program's own Halide runtime.
std::int32_t tenfold_parallel_for(const KernelContext* context, KernelTask task, std::int32_t first,
                                  std::int32_t count, std::uint8_t* closure) noexcept;

/// The address `offset` bytes into the calling worker's scratch.
void* tenfold_scratch(const KernelContext* context, std::int64_t offset) noexcept;
}

}  // namespace tenfold
