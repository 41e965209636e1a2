#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/executable/loaded_program.h"
#include "runtime/src/profiler/span.h"

// The form in which a Program runs. It refers to the program, and never changes once it is made.

namespace tenfold {

/// A place in a call's table of addresses. No block runs inside itself, so each has its own slots.
using Slot = std::int32_t;

/// The slot that always holds a null address.
inline constexpr Slot null_slot = 0;

class GpuLinkage;
class GpuRun;

/// All that changes during one call.
struct Frame {
  std::byte** slots;
  /// Room for the buffers of any one generated kernel.
  std::byte** kernel_buffers;
  std::byte* scratch;
  int workers;
  /// Null on the CPU. On a GPU the addresses are the device's, and steps hand their work to this.
  GpuRun* gpu = nullptr;
  /// Room for the arrays of any one extension op, which is kept so that loops do not allocate.
  std::vector<ArrayRef> arrays = {};
  /// Whether a step must avoid allocating even where that is slower.
  bool never_allocates = false;
};

/// Where an array starts.
struct Address {
  Slot slot = null_slot;
  std::int64_t offset = 0;

  /// An empty array may have no address, and C++ allows no offset from a null pointer.
  std::byte* in(const Frame& frame) const {
    return std::bit_cast<std::byte*>(std::bit_cast<std::intptr_t>(frame.slots[slot]) + offset);
  }
};

/// An array of a step, whose address is known once its block runs.
struct SlotArray {
  Address address;
  /// With no data.
  ArrayRef outline;

  ArrayRef in(const Frame& frame) const {
    return {address.in(frame), outline.dtype, outline.shape, outline.strides};
  }
};

/// A step, with all decided that does not depend on addresses or values.
class Instruction {
 public:
  Instruction() = default;
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;
  virtual ~Instruction() = default;

  virtual void run(Frame& frame) const = 0;
};

using InstructionRef = std::unique_ptr<const Instruction>;

struct Linkage;

/// A block as instructions.
class Routine {
 public:
  /// The blocks that it runs must be in `linkage` already. It takes its slots there.
  Routine(const StepBlock& block, Linkage& linkage);

  const StepBlock& block() const { return block_; }
  const std::vector<InstructionRef>& instructions() const { return instructions_; }
  /// A buffer that lies in a result has that result's slot. -1 has the null slot.
  Slot slot(BufferId buffer) const { return buffer < 0 ? null_slot : slots_[buffer]; }
  SlotArray array(const BufferView& view) const;
  std::vector<SlotArray> arrays(const std::vector<BufferView>& views) const;

  /// Gives the intermediates their addresses.
  void place(Frame& frame, std::byte* arena) const {
    if (std::exchange(frame.slots[arena_slot_], arena) == arena) return;
    for (const Address& buffer : in_arena_) frame.slots[buffer.slot] = arena + buffer.offset;
  }

  void run(Frame& frame) const {
    if (is_profiling()) [[unlikely]]
      return run_profiled(frame);
    if (is_long_) return run_long(frame);
    for (const InstructionRef& instruction : instructions_) instruction->run(frame);
  }

 private:
  /// A step that takes long checks for itself.
  static constexpr std::size_t steps_between_interrupts = 32;

  /// It checks for interrupts, and may run forks.
  void run_long(Frame& frame) const;
  void run_fork(const Fork& fork, Frame& frame) const;
  /// It is in runtime/src/profiler.
  void run_profiled(Frame& frame) const;

  const Program& program_;
  const StepBlock& block_;
  std::vector<Slot> slots_;
  /// Holds the arena for which the intermediates were last placed.
  Slot arena_slot_;
  std::vector<Address> in_arena_;
  /// What the outlines of its arrays refer to.
  mutable std::deque<Strides> strides_;
  std::vector<InstructionRef> instructions_;
  bool is_long_;
  /// The scratch memory of each thread in a fork.
  std::int64_t scratch_stride_ = 0;
  int concurrent_products_ = 1;
};

/// The scratch memory that is enough for any one step.
class ScratchRoom {
 public:
  void include(const ScratchNeed& need) {
    std::int64_t& most = need.for_each_worker ? for_each_worker_ : shared_;
    most = std::max(most, need.bytes);
  }

  std::int64_t for_each_worker() const { return for_each_worker_; }
  std::int64_t bytes(int workers) const { return std::max(shared_, for_each_worker_ * workers); }

 private:
  std::int64_t shared_ = 0;
  std::int64_t for_each_worker_ = 0;
};

/// What the routines of one program share.
struct Linkage {
  const Program& program;
  /// The program's, in the memory of the device that runs it.
  const std::vector<Tensor>& constants;
  /// One of these two is null.
  const LoadedKernels* kernels;
  GpuLinkage* gpu;
  /// One for each of the program's nested blocks.
  std::deque<Routine> routines = {};
  /// What the slots hold when a call starts: the addresses of constants, and else null.
  std::vector<std::byte*> initial_slots = {nullptr};
  std::size_t most_kernel_buffers = 0;
  std::size_t most_arrays = 0;
  ScratchRoom scratch = {};
  /// How many threads may run contractions at once, which a BLAS may limit.
  int concurrent_products = std::numeric_limits<int>::max();

  /// The length of the table that holds a Frame's slots, and then its kernel buffers.
  std::size_t table_size() const { return initial_slots.size() + most_kernel_buffers; }
};

// Each step is one of those of `routine`, whose slots are assigned.

InstructionRef prepare(const CopyStep& step, const Routine& routine, const Linkage& linkage);
InstructionRef prepare(const LibraryStep& step, const Routine& routine, Linkage& linkage);
InstructionRef prepare(const ExtensionStep& step, const Routine& routine, Linkage& linkage);
InstructionRef prepare(const CondStep& step, const Routine& routine, const Linkage& linkage);
InstructionRef prepare(const LoopStep& step, const Routine& routine, const Linkage& linkage);

}  // namespace tenfold
