#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "schedules/src/cpu/chain.h"
#include "schedules/src/memory/buffer_uses.h"
#include "schedules/src/memory/overwrites.h"
#include "schedules/src/plan.h"

namespace tenfold {

/// How a block meets what runs it.
struct Boundary {
  enum class Role : std::uint8_t { Outermost, Branch, Condition, Body };

  Role role = Role::Outermost;
  /// Those that are left out are contiguous.
  std::vector<DimLayout> inputs = {};
  /// Of a body: the inputs that are carries. Its first outputs are their next values.
  int first_carry = 0;
  int carries = 0;
  /// Of the outermost block.
  std::vector<int> donated = {};

  bool is_nested() const { return role != Role::Outermost; }
  bool is_carry(int input) const { return input >= first_carry && input < first_carry + carries; }
  bool may_overwrite(int input) const {
    return role == Role::Branch || is_carry(input) || std::ranges::count(donated, input) != 0;
  }
  /// Copying an array once a call costs little, so other blocks take no pains to update in place.
  bool updates_in_place() const { return is_nested() || !donated.empty(); }
};

/// A block whose steps are in the graph's order, and whose arena has no offsets yet.
struct Draft {
  StepBlock block;
  /// One of each for each step.
  std::vector<BufferUse> uses;
  std::vector<StepSummary> summaries;

  BufferId new_buffer(Buffer buffer);
  void add(Step step, BufferUse use, StepSummary summary);

  /// True if the view is all of its buffer, in order.
  bool is_whole(const BufferView& view) const;
};

struct NestedBlock {
  BlockId id;
  Overwrites overwrites;
};

/// Plans the blocks of one program, and holds what they share.
class Planner {
 public:
  /// `hints` are the graph's own. Those in scope are for sizes that are large.
  Planner(const AnyTarget& target, const Substitution& hints, bool generates_kernels)
      : target_(target), hints_(hints), generates_kernels_(generates_kernels) {}

  Plan plan_outermost(const Graph& graph, const Boundary& boundary) &&;

  /// A graph is planned once for each layout of its inputs, however many steps run it.
  const NestedBlock& plan_nested(const Graph& graph, const Boundary& boundary);

  /// The reference lasts until another block is planned.
  StepBlock& block(BlockId id) { return plan_.program.blocks[id]; }

  /// A step with no buffers yet. Equal kernels get one number. It is worth some time to be able to
  /// overwrite the `donated` inputs.
  KernelStep add_kernel(Kernel kernel, const std::vector<int>& donated);
  /// The same for a chain, whose links have their kernels and no schedules yet.
  KernelStep add_chain(Chain chain);
  /// Makes generated kernels run only where `left <= right`.
  void guard(Dim left, Dim right);
  /// True if a kernel would still be right with this output in the memory of this input.
  bool can_overwrite(int number, int input, int output) const;

  /// While it lives, estimates are at the graph's own hints, as the figures of summaries must be.
  HintScope at_hints() const { return HintScope(hints_); }

  bool is_for_gpu() const { return std::holds_alternative<gpu::Target>(target_); }

  int add_constant(Tensor value);

 private:
  Overwrites plan_block(const Graph& graph, const Boundary& boundary, Draft& draft);

  const AnyTarget& target_;
  const Substitution& hints_;
  bool generates_kernels_;
  Plan plan_;
  std::set<std::pair<std::int64_t, std::int64_t>> guarded_;
  std::map<std::string, int> kernel_numbers_;
  std::map<std::pair<const Graph*, std::string>, NestedBlock> nested_;
};

}  // namespace tenfold
