#include "runtime/src/executable/arena.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "runtime/src/cpu/kernels.h"
#include "runtime/src/memory/storage.h"

namespace tenfold {
namespace {

/// Hands out ranges of an arena that grows as it must, choosing the smallest gap that fits.
class RangeAllocator {
 public:
  std::int64_t size() const { return size_; }

  std::int64_t take(std::int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [length, offset] = *fit;
      remove(gaps_.find(offset));
      if (length > bytes) insert(offset + bytes, length - bytes);
      return offset;
    }
    std::int64_t offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
      offset = gaps_.rbegin()->first;
      remove(std::prev(gaps_.end()));
    }
    size_ = (Dim(offset) + bytes).value();
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    if (const auto next = gaps_.find(offset + bytes); next != gaps_.end()) {
      bytes += next->second;
      remove(next);
    }
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      if (--before; before->first + before->second == offset) {
        offset = before->first;
        bytes += before->second;
        remove(before);
      }
    }
    insert(offset, bytes);
  }

 private:
  using Gaps = std::map<std::int64_t, std::int64_t>;

  void insert(std::int64_t offset, std::int64_t bytes) {
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  void remove(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    gaps_.erase(gap);
  }

  Gaps gaps_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t size_ = 0;
};

std::int64_t padded_bytes(const Buffer& buffer) {
  constexpr std::int64_t line = Storage::alignment;
  const std::int64_t lines = std::max<std::int64_t>((byte_count(buffer.type) - 1) / line + 1, 1);
  // Streams that start a multiple of a page apart would compete for the same cache sets.
  return (Dim(lines >= 1024 && lines % 64 == 0 ? lines + 9 : lines) * line).value();
}

/// Lists the buffers that a step touches. -1 may be among them.
struct Touched {
  std::vector<BufferId>& found;

  void add(const std::vector<BufferView>& views) const {
    for (const BufferView& view : views) found.push_back(view.buffer);
  }
  void add(const BlockUse& use) const {
    for (const Binding& binding : use.bindings) found.push_back(binding.outer);
  }

  void operator()(const KernelStep& step) const { found = step.buffers; }
  void operator()(const LibraryStep& step) const {
    found = {step.result.buffer, step.workspace};
    add(step.operands);
  }
  void operator()(const CopyStep& step) const {
    found = {step.destination.buffer, step.source.buffer};
  }
  void operator()(const ExtensionStep& step) const {
    add(step.results);
    add(step.operands);
    found.push_back(step.workspace);
  }
  void operator()(const CondStep& step) const {
    for (const BlockUse& branch : step.branches) add(branch);
    found.insert(found.end(), {step.predicate.buffer, step.workspace});
  }
  void operator()(const LoopStep& step) const {
    for (const Ring& ring : step.rings) {
      for (const Seat& seat : ring) {
        found.insert(found.end(), {seat.outer, seat.initial ? seat.initial->buffer : -1});
      }
    }
    add(step.body);
    if (step.condition) add(*step.condition);
    found.push_back(step.workspace);
  }
};

/// For each step, the buffers with a place of their own in the arena whose memory it touches.
std::vector<std::vector<BufferId>> arena_uses(const StepBlock& block) {
  std::vector<std::vector<BufferId>> uses(block.steps.size());
  for (std::size_t step = 0; step < uses.size(); ++step) {
    std::visit(Touched{uses[step]}, block.steps[step]);
    std::erase(uses[step], -1);
    for (BufferId& id : uses[step]) {
      const Buffer& buffer = block.buffers[id];
      if (buffer.home == Buffer::Home::InArena) id = static_cast<BufferId>(buffer.place.value());
    }
    std::erase_if(uses[step],
                  [&](BufferId id) { return block.buffers[id].home != Buffer::Home::Arena; });
  }
  return uses;
}

struct WorkspaceSizer {
  const Program& program;
  StepBlock& block;

  void resize(BufferId& workspace, Dim bytes) const {
    if (bytes == 0) {
      workspace = -1;
      return;
    }
    if (workspace < 0) {
      workspace = static_cast<BufferId>(block.buffers.size());
      block.buffers.emplace_back();
    }
    block.buffers[workspace].type = {bool_, {bytes}};
  }
  Dim arena_of(const BlockUse& use) const { return program.blocks[use.block].arena_bytes; }

  void operator()(KernelStep& /*step*/) const {}
  void operator()(CopyStep& /*step*/) const {}
  void operator()(LibraryStep& step) const {
    if (program.is_for_gpu) return;
    std::deque<Strides> strides;
    const auto outline = [&](const BufferView& view) {
      return ArrayRef{nullptr, block.buffers[view.buffer].type.dtype, view.shape,
                      strides.emplace_back(view.layout.fixed().strides)};
    };
    std::vector<ArrayRef> operands;
    operands.reserve(step.operands.size());
    for (const BufferView& operand : step.operands) operands.push_back(outline(operand));
    resize(step.workspace,
           cpu_kernels::workspace_bytes(step.op, step.attributes, operands, outline(step.result)));
  }
  void operator()(ExtensionStep& step) const {
    resize(step.workspace, step.call->workspace_bytes());
  }
  void operator()(CondStep& step) const {
    resize(step.workspace, maximum(arena_of(step.branches[0]), arena_of(step.branches[1])));
  }
  void operator()(LoopStep& step) const {
    resize(step.workspace,
           maximum(arena_of(step.body), arena_of(step.condition.value_or(step.body))));
  }
};

}  // namespace

void place_in_arena(StepBlock& block) {
  const std::vector<std::vector<BufferId>> uses = arena_uses(block);
  std::vector<std::size_t> last(block.buffers.size());
  for (std::size_t step = 0; step < uses.size(); ++step) {
    for (const BufferId id : uses[step]) last[id] = step;
  }
  std::vector<bool> placed(block.buffers.size());
  std::vector<std::vector<BufferId>> ending(uses.size());
  RangeAllocator allocator;
  for (std::size_t step = 0; step < uses.size(); ++step) {
    for (const BufferId id : uses[step]) {
      if (placed[id]) continue;
      placed[id] = true;
      block.buffers[id].place = allocator.take(padded_bytes(block.buffers[id]));
      ending[last[id]].push_back(id);
    }
    for (const BufferId id : ending[step]) {
      allocator.give_back(block.buffers[id].place.value(), padded_bytes(block.buffers[id]));
    }
  }
  block.arena_bytes = allocator.size();
}

void lay_out_memory(Program& program) {
  const auto lay_out = [&](StepBlock& block) {
    for (Step& step : block.steps) std::visit(WorkspaceSizer{program, block}, step);
    place_in_arena(block);
  };
  std::ranges::for_each(program.blocks, lay_out);
  lay_out(program);
}

}  // namespace tenfold
