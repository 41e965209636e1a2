#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "schedules/src/gpu/gpu_kernel.h"
#include "schedules/src/gpu/launch_shape.h"
#include "schedules/src/gpu/rows.h"
#include "schedules/src/gpu/traffic.h"

// Blocks cannot wait for one another, so a kernel is cut into launches wherever they would have to.

namespace tenfold::gpu {
namespace {

using Kind = KernelValue::Kind;

/// For a value that an earlier pass has stored: a load of it, or of its parts.
struct Stored {
  KernelValue load;
  LoopSet parts = 0;
};

/// `piece` with those values replaced, and without the ones that are then not needed.
Piece rebuilt(const Piece& piece, const std::map<ValueId, Stored>& stored = {}) {
  const Kernel& kernel = piece.kernel;
  std::vector<bool> needed(kernel.values.size());
  for (const KernelOutput& output : kernel.outputs) needed[output.value] = true;
  for (ValueId id = kernel.size() - 1; id >= 0; --id) {
    if (!needed[id] || stored.contains(id)) continue;
    for (const ValueId operand : kernel.values[id].operands) needed[operand] = true;
  }
  Piece result = piece;
  result.kernel = {.extents = kernel.extents, .outputs = kernel.outputs};
  std::vector<ValueId> renamed(kernel.values.size());
  for (ValueId id = 0; id < kernel.size(); ++id) {
    if (!needed[id]) continue;
    KernelValue value = kernel.values[id];
    if (const auto found = stored.find(id); found == stored.end()) {
      for (ValueId& operand : value.operands) operand = renamed[operand];
    } else if (found->second.parts == 0) {
      value = found->second.load;
    } else {
      value.operands = {result.kernel.add(found->second.load)};
      value.reduced = found->second.parts;
    }
    renamed[id] = result.kernel.add(std::move(value));
  }
  for (KernelOutput& output : result.kernel.outputs) output.value = renamed[output.value];
  return result;
}

/// Which values need one of `sources`, apart from being one.
std::vector<bool> find_dependent(const Kernel& kernel, const std::vector<ValueId>& sources) {
  std::vector<bool> dependent(kernel.values.size());
  for (ValueId id = 0; id < kernel.size(); ++id) {
    dependent[id] = std::ranges::any_of(kernel.values[id].operands, [&](ValueId operand) {
      return dependent[operand] || std::ranges::count(sources, operand) != 0;
    });
  }
  return dependent;
}

/// The same values with no outputs yet.
Piece without_outputs(Piece piece) {
  piece.kernel.outputs.clear();
  piece.targets.clear();
  return piece;
}

Dim count_of(const Kernel& kernel, LoopSet loops) {
  return Walk{members(loops)}.units(kernel.extents);
}

bool needs_wide_indexes(const Kernel& kernel) {
  return std::ranges::any_of(index_bounds(kernel), is_too_wide) ||
         std::ranges::any_of(kernel.values, [&](const KernelValue& value) {
           return value.kind == Kind::Load && !value.operands.empty() &&
                  kernel.values[value.operands[0]].dtype == int64;
         });
}

class Cutter {
 public:
  Cutter(GpuKernel& result, const Target& target)
      : result_(result), target_(target), sizes_(result.derived) {}

  void add_passes(Piece piece) {
    while (!piece.kernel.outputs.empty() && piece.runs != 0) {
      const RowChoice rows = choose_rows(piece, target_);
      if (!rows.apart.empty()) {
        limit_temporary(piece, piece.kernel.values[rows.apart[0]].loops);
        if (piece.runs != 0) piece = compute_apart(piece, rows.apart);
        continue;
      }
      std::vector<Pass> passes = shape_launch(piece, rows.loops, target_, sizes_);
      for (std::size_t i = 0; i + 1 < passes.size(); ++i) add_passes(add_first_pass(passes[i]));
      piece = add_first_pass(std::move(passes.back()));
    }
  }

 private:
  /// Leaves `piece` only the sizes at which a temporary over these loops is not too large, and adds
  /// passes that need none for the others.
  void limit_temporary(Piece& piece, LoopSet loops) {
    const Dim count = count_of(piece.kernel, loops);
    if (count.is_static()) return;
    if (is_within_an_array(result_.kernel, loops)) {
      result_.bounds.push_back(count);
    } else if (!is_within_an_array(piece.kernel, loops)) {
      Piece lean = piece;
      lean.may_outgrow_arrays = false;
      lean.runs = sizes_.named(piece.runs * exceeds(count, largest_temporary));
      piece.runs = sizes_.named(piece.runs - lean.runs);
      add_passes(std::move(lean));
    }
  }

  /// Has `piece` store a value in a new temporary, over `loops` with the first innermost.
  KernelValue store(Piece& piece, ValueId id, const LoopList& loops) {
    LoopIndex index;
    Dim count = 1;
    for (const int loop : loops) {
      index = index + LoopIndex::loop(loop, piece.kernel.extents[loop]) * count;
      count = count * piece.kernel.extents[loop];
    }
    const DType dtype = piece.kernel.values[id].dtype;
    const auto array = static_cast<int>(result_.arrays.size());
    result_.arrays.push_back({dtype, {Place::workspace, result_.workspace_bytes}});
    const Dim bytes = ceiling(count * itemsize(dtype), 256) * 256;
    result_.workspace_bytes = sizes_.named(result_.workspace_bytes + (piece.runs * bytes));
    piece.kernel.outputs.push_back({index, id});
    piece.targets.push_back(array);
    return {.kind = Kind::Load, .dtype = dtype, .index = index, .buffer = array};
  }

  /// Adds passes for the first of `apart`, and for those like it, and gives what is left to do.
  Piece compute_apart(const Piece& piece, const std::vector<ValueId>& apart) {
    const Kernel& kernel = piece.kernel;
    const LoopSet loops = kernel.values[apart[0]].loops;
    std::vector<ValueId> others = apart;
    std::erase_if(others, [&](ValueId id) { return kernel.values[id].loops == loops; });
    const std::vector<bool> later = find_dependent(kernel, others);
    LoopList order = members(loops);
    std::ranges::reverse(order);

    Piece first = without_outputs(piece);
    std::map<ValueId, Stored> stored;
    for (const ValueId id : apart) {
      if (kernel.values[id].loops == loops && !later[id]) stored[id] = {store(first, id, order)};
    }
    add_passes(rebuilt(first));
    return rebuilt(piece, stored);
  }

  /// Adds the pass, or if it has divided reductions, all of it that does not need their totals.
  /// Gives what is left to do.
  Piece add_first_pass(Pass pass) {
    std::vector<ValueId> divided;
    for (const Sweep& sweep : pass.sweeps) {
      if (sweep.divided)
        divided.insert(divided.end(), sweep.reductions.begin(), sweep.reductions.end());
    }
    if (divided.empty()) {
      result_.passes.push_back(std::move(pass));
      return {};
    }
    Kernel& kernel = pass.kernel;
    const auto part_loop = static_cast<int>(kernel.extents.size());
    kernel.extents.push_back(pass.parts);
    LoopList order = pass.rows.loops;
    order.push_back(part_loop);
    const std::vector<bool> later = find_dependent(kernel, divided);

    Piece first = without_outputs(pass);
    std::map<ValueId, Stored> stored;
    for (const ValueId id : divided) {
      if (!later[id]) stored[id] = {store(first, id, order), only(part_loop)};
    }
    Piece rest = without_outputs(pass);
    for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
      const ValueId id = kernel.outputs[i].value;
      Piece& home = later[id] || stored.contains(id) ? rest : first;
      home.kernel.outputs.push_back(kernel.outputs[i]);
      home.targets.push_back(pass.targets[i]);
    }
    if (!pass.parts.is_static()) rest.sized_parts |= only(part_loop);
    result_.passes.push_back(with_shape_of(pass, rebuilt(first), part_loop));
    return rebuilt(rest, stored);
  }

  GpuKernel& result_;
  const Target& target_;
  DerivedSizes sizes_;
};

}  // namespace

GpuKernel schedule_for_gpu(Kernel kernel, const Target& target) {
  GpuKernel result{std::move(kernel)};
  result.wide = needs_wide_indexes(result.kernel);
  const auto add_buffer = [&](DType dtype) {
    const auto number = static_cast<int>(result.arrays.size());
    result.arrays.push_back({dtype, {number}});
    return number;
  };
  for (const DType dtype : result.kernel.inputs) add_buffer(dtype);
  Piece whole{result.kernel, {}};
  for (const KernelOutput& output : result.kernel.outputs) {
    whole.targets.push_back(add_buffer(result.kernel.values[output.value].dtype));
  }
  result.bounds = index_bounds(result.kernel);
  for (const KernelValue& value : result.kernel.values) {
    if (value.kind == Kind::Reduce && is_within_an_array(result.kernel, value.reduced))
      result.bounds.push_back(count_of(result.kernel, value.reduced));
  }
  Cutter(result, target).add_passes(rebuilt(whole));
  std::erase_if(result.bounds, [&](Dim bound) { return result.wide || bound.is_static(); });
  return result;
}

}  // namespace tenfold::gpu
