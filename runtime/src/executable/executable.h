#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/generated_calls/kernel_convention.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

using BufferId = std::int32_t;

/// Memory that steps read or write.
struct Buffer {
  /// InResult is for an intermediate that a later step overwrites in place with a result.
  enum class Home : std::uint8_t { Argument, Constant, Result, InResult, Arena };

  Home home = Home::Arena;
  TensorType type = {};
  /// The number of the argument or constant; for InResult, the result's buffer, which comes
  /// earlier; or the offset in the arena in bytes.
  Dim place = 0;
};

/// An array that lies in a buffer.
struct BufferView {
  BufferId buffer = 0;
  Shape shape = {};
  Layout layout = {};
};

/// Runs a generated kernel.
struct KernelStep {
  int kernel = 0;
  /// In the kernel's order: those that it reads, then those that it writes.
  std::vector<BufferId> buffers = {};
};

/// Runs the precompiled kernel of a primitive.
struct LibraryStep {
  Op op = {};
  Attributes attributes = {};
  std::vector<BufferView> operands = {};
  BufferView result = {};
  /// The buffer for rearranged copies of operands, or -1.
  BufferId workspace = -1;
};

struct CopyStep {
  BufferView source = {};
  BufferView destination = {};
};

using Step = std::variant<KernelStep, LibraryStep, CopyStep>;

/// The steps of a compiled function and the memory that they use, as plain data.
struct Program {
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  std::vector<Step> steps;
  /// Each is the whole of a buffer.
  std::vector<BufferView> results;
  Dim arena_bytes = 0;
};

/// The memory that a generated kernel needs beside its buffers.
struct ScratchNeed {
  std::int64_t bytes = 0;
  bool for_each_worker = false;

  std::int64_t total(int workers) const { return for_each_worker ? bytes * workers : bytes; }
};

/// A generated kernel, ready to call.
struct LoadedKernel {
  KernelFunction function = nullptr;
  ScratchNeed scratch = {};
  /// Keeps the machine code mapped.
  std::shared_ptr<const void> code = {};
};

struct Executable {
  Program program;
  std::vector<std::shared_ptr<const LoadedKernel>> kernels;
};

/// Runs the steps in one freshly allocated arena, so any number of threads may do so at once.
/// The arguments must be concrete, and have the types and strides that were compiled for.
std::vector<Tensor> execute(const Executable& executable, std::span<const Tensor> arguments);

}  // namespace tenfold
