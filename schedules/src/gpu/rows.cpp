#include "schedules/src/gpu/rows.h"

#include <algorithm>
#include <utility>

#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {
namespace {

using Kind = KernelValue::Kind;

// Times are rough counts of cycles, from NVIDIA's published rates and not from measurement.

/// What one more launch adds to a CUDA graph.
constexpr double launch_time = 4000;
/// The additions that a multiprocessor does in a cycle, and the cycles that a lone thread takes.
constexpr double operations_per_cycle = 64;
constexpr double lone_thread_cycles = 8;
/// In additions. Arithmetic cheaper than `hidden_cost` is done while an element is waited for.
constexpr double access_cost = 8;
constexpr double hidden_cost = 64;
/// How much slower threads are when each reads along a row of its own.
constexpr double scattered_factor = 4;

/// The sets of loops that run around a value, outermost first.
using Nest = std::vector<LoopSet>;

class RowModel {
 public:
  RowModel(const Piece& piece, const Target& target)
      : kernel_(piece.kernel),
        may_outgrow_arrays_(piece.may_outgrow_arrays),
        rate_(target.multiprocessors * operations_per_cycle),
        traffic_(find_traffic(kernel_)) {
    for (ValueId id = 0; id < kernel_.size(); ++id) own_cost_.push_back(own_cost(id));
  }

  std::pair<double, RowChoice> estimate(LoopSet rows) const {
    std::vector<Nest> nests(kernel_.values.size());
    for (const KernelOutput& output : kernel_.outputs) {
      place(output.value, {rows, output.index.loops() & ~rows}, nests);
    }
    double time = 0;
    RowChoice choice{rows};
    for (ValueId id = kernel_.size() - 1; id >= 0; --id) {
      Nest nest = std::move(nests[id]);
      if (nest.empty()) continue;
      const KernelValue& value = kernel_.values[id];
      const bool reduces = value.kind == Kind::Reduce;
      if (reduces && nest.size() == 1 && value.loops == rows) {
        time += own_cost_[id] * count(rows) / rate_;
      } else if (reduces || evaluations(nest) >= 2 * count(value.loops)) {
        const double cost = reduces ? own_cost_[id] : cost_at_its_loops(id);
        const double inside = cost * std::max(lone_thread_cycles, evaluations(nest) / rate_) *
                              (is_scattered(id) ? scattered_factor : 1);
        const double apart = launch_time + ((cost + 2 * access_cost) * count(value.loops) / rate_);
        if (cost >= hidden_cost && apart < inside && can_be_apart(value)) {
          time += apart;
          choice.apart.insert(choice.apart.begin(), id);
          continue;
        }
        if (reduces) time += inside;
      }
      if (reduces) nest.push_back(value.reduced);
      for (const ValueId operand : value.operands) place(operand, nest, nests);
    }
    return {time, std::move(choice)};
  }

 private:
  double count(LoopSet loops) const { return iterations(kernel_.extents, loops); }

  double evaluations(const Nest& nest) const {
    double product = 1;
    for (const LoopSet loops : nest) product *= count(loops);
    return product;
  }

  /// A value is computed outside the loops that it does not depend on. Its costliest use counts.
  void place(ValueId id, Nest nest, std::vector<Nest>& nests) const {
    while (nest.size() > 1 && (nest.back() & kernel_.values[id].loops) == 0) nest.pop_back();
    if (nests[id].empty() || evaluations(nest) > evaluations(nests[id]))
      nests[id] = std::move(nest);
  }

  /// The values that `root` needs, itself included, as far as they are `wanted`.
  template <class Predicate>
  std::vector<bool> beneath(ValueId root, Predicate wanted) const {
    std::vector<bool> needed(root + 1);
    needed[root] = wanted(kernel_.values[root]);
    for (ValueId id = root; id >= 0; --id) {
      if (!needed[id] || kernel_.values[id].kind == Kind::Reduce) continue;
      for (const ValueId operand : kernel_.values[id].operands) {
        needed[operand] = wanted(kernel_.values[operand]);
      }
    }
    return needed;
  }

  double total_cost(const std::vector<bool>& values) const {
    double cost = 0;
    for (std::size_t id = 0; id < values.size(); ++id) cost += values[id] ? own_cost_[id] : 0;
    return cost;
  }

  std::vector<bool> inside_loop(const KernelValue& reduction) const {
    return beneath(reduction.operands[0], [&](const KernelValue& value) {
      return (value.loops & reduction.reduced) != 0;
    });
  }

  double own_cost(ValueId id) const {
    const KernelValue& value = kernel_.values[id];
    const double cost = cost_of(kernel_, value) + (value.kind == Kind::Load ? access_cost : 0);
    if (value.kind != Kind::Reduce) return cost;
    return count(value.reduced) * (cost + total_cost(inside_loop(value)));
  }

  double cost_at_its_loops(ValueId id) const {
    const LoopSet loops = kernel_.values[id].loops;
    return total_cost(beneath(id, [&](const KernelValue& value) { return value.loops == loops; }));
  }

  /// True of a long reduction along the memory that it reads.
  bool is_scattered(ValueId id) const {
    const KernelValue& value = kernel_.values[id];
    if (value.kind != Kind::Reduce || count(value.reduced) <= warp_threads) return false;
    const std::vector<bool> inside = inside_loop(value);
    const auto largest = std::ranges::find_if(traffic_, [&](const Traffic& one) {
      return one.load >= 0 && one.load < std::ssize(inside) && inside[one.load];
    });
    return largest != traffic_.end() && largest->nearest_loop >= 0 &&
           has(value.reduced, largest->nearest_loop) && (largest->index.loops() & value.loops) != 0;
  }

  /// A launch for values with the loops of all the outputs would face the same choice again.
  bool can_be_apart(const KernelValue& value) const {
    const Dim elements = Walk{members(value.loops)}.units(kernel_.extents);
    const bool fits = elements.is_static()
                          ? elements.value() <= largest_temporary
                          : may_outgrow_arrays_ || is_within_an_array(kernel_, value.loops);
    return fits && std::ranges::any_of(kernel_.outputs, [&](const KernelOutput& output) {
             return output.index.loops() != value.loops;
           });
  }

  const Kernel& kernel_;
  bool may_outgrow_arrays_;
  double rate_;
  std::vector<Traffic> traffic_;
  /// Of one evaluation, with all that a reduction does in its loop.
  std::vector<double> own_cost_;
};

}  // namespace

RowChoice choose_rows(const Piece& piece, const Target& target) {
  const Kernel& kernel = piece.kernel;
  LoopSet common = ~LoopSet{0};
  for (const KernelOutput& output : kernel.outputs) common &= output.index.loops();
  std::vector<LoopSet> candidates = {common};
  for (const KernelValue& value : kernel.values) {
    if (value.kind == Kind::Reduce && (value.loops & ~common) == 0 &&
        std::ranges::count(candidates, value.loops) == 0) {
      candidates.push_back(value.loops);
    }
  }
  const RowModel model(piece, target);
  std::pair<double, RowChoice> best = model.estimate(common);
  for (std::size_t i = 1; i < candidates.size(); ++i) {
    if (auto other = model.estimate(candidates[i]); other.first < best.first)
      best = std::move(other);
  }
  return std::move(best.second);
}

}  // namespace tenfold::gpu
