#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/call.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A buffer's place in its block.
using BufferId = std::int32_t;
using BlockId = std::int32_t;

/// Memory that steps read or write.
struct Buffer {
  /// InResult is for an intermediate or a carry that a later step overwrites in place with a
  /// result.
  enum class Home : std::uint8_t { Argument, Constant, Result, InResult, Arena };

  Home home = Home::Arena;
  TensorType type = {};
  /// The number of the argument or constant; for InResult, the result's buffer; or the offset in
  /// the block's arena in bytes.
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

/// Does nothing if the two lie at the same place.
struct CopyStep {
  BufferView source = {};
  BufferView destination = {};
};

/// Runs an extension op.
struct ExtensionStep {
  std::shared_ptr<const BufferCall> call = {};
  std::vector<BufferView> operands = {};
  std::vector<BufferView> results = {};
  BufferId workspace = -1;
};

/// Puts an argument or a result of a nested block `offset + iteration * stride` bytes into a buffer
/// of the block around it.
struct Binding {
  BufferId inner = 0;
  BufferId outer = 0;
  Dim offset = 0;
  Dim stride = 0;
};

struct BlockUse {
  BlockId block = 0;
  std::vector<Binding> bindings = {};
};

struct CondStep {
  BufferView predicate = {};
  /// For false, and for true.
  std::array<BlockUse, 2> branches = {};
  /// The buffer that is the arena of the nested blocks, or -1.
  BufferId workspace = -1;
};

/// A carry of a loop, or a spare buffer into which the body writes the next value of one.
struct Seat {
  /// The body's argument; for a spare, its result.
  BufferId inner = 0;
  /// The memory that the seat brings to its ring. A carry's last value is left there.
  BufferId outer = 0;
  /// None for a spare.
  std::optional<BufferView> initial = {};
};

/// Seats of one size. After each iteration each takes the memory of the next, and the last that of
/// the first, so no carry is copied. A carry that is overwritten in place is a ring by itself.
using Ring = std::vector<Seat>;

/// A while loop, or a scan.
struct LoopStep {
  BlockUse body = {};
  /// Takes the same carries as the body. With none, the loop runs `length` times.
  std::optional<BlockUse> condition = {};
  Dim length = 0;
  std::vector<Ring> rings = {};
  BufferId workspace = -1;
};

using Step = std::variant<KernelStep, LibraryStep, CopyStep, ExtensionStep, CondStep, LoopStep>;

/// Steps and the memory that they use. In a nested block, buffer i is argument i, and each result
/// is a dense buffer of its own, unless it is a carry that the body hands on as it is.
struct StepBlock {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  /// Each is the whole of a buffer.
  std::vector<BufferView> results;
  /// This includes the arenas of the blocks that its steps run.
  Dim arena_bytes = 0;
};

/// A compiled function as plain data: its outermost block, and what the whole nest shares.
struct Program : StepBlock {
  std::vector<Tensor> constants;
  /// Each comes after those that it runs. Several steps may run the same one.
  std::vector<StepBlock> blocks;
};

}  // namespace tenfold
