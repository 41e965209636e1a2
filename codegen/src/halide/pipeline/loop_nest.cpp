#include "codegen/src/halide/pipeline/loop_nest.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using Halide::Expr;
using Halide::Func;
using Halide::Var;

/// Enough iterations to hide the call of a task.
constexpr double task_iterations = 8192;

/// The default would round the extent up, or predicate the last vector, which is slow or scalar.
constexpr auto move_back = Halide::TailStrategy::ShiftInwards;

/// Makes one parallel loop of those from `first` on.
void fuse_into_tasks(Func& func, std::vector<Axis>& loops, std::size_t first) {
  for (; loops.size() > first + 1;
       loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(first) + 1)) {
    const Var fused("task" + std::to_string(loops.size()));
    func.fuse(loops[first].var, loops[first + 1].var, fused);
    loops[first].var = fused;
  }
  func.parallel(loops[first].var);
}

/// Makes tasks of the outer loops, and leaves in `loops` those that remain.
void make_parallel(Func& func, std::vector<Axis>& loops, double work) {
  std::size_t first = 0;
  for (; first + 1 < loops.size() && work * constant_of(loops[first].extent) <= task_iterations;
       ++first) {
    work *= constant_of(loops[first].extent);
  }
  const int extent = constant_of(loops[first].extent);
  const double wanted = std::min(task_iterations / work, extent / 2.0);
  if (wanted >= 2) {
    const int parts = static_cast<int>(std::ceil(extent / wanted));
    const Axis inner{Var("in_task"), (extent + parts - 1) / parts};
    func.split(loops[first].var, loops[first].var, inner.var, inner.extent, move_back);
    loops.insert(loops.begin() + static_cast<std::ptrdiff_t>(first++), inner);
  }
  fuse_into_tasks(func, loops, first);
}

/// The same where any loop may turn out long or short. Each is split, and a task covers as much of
/// the inner ones as it has room for. Small work is one task.
void make_parallel(Func& func, std::vector<Axis>& loops, const LoopNest& nest,
                   RunTimeSizes& sizes) {
  const Expr iterations = select(iterations_of(nest) < nest.least_threaded, wide(1 << 30),
                                 wide(static_cast<int>(task_iterations)));
  Expr room = sizes.define(max(iterations / nest.work / wide(nest.block), 1));
  std::vector<Axis> split;
  for (const Axis& loop : loops) {
    const Expr part =
        sizes.define(ceiling_quotient(loop.extent, ceiling_quotient(loop.extent, room)));
    room = sizes.define(max(room / part, 1));
    split.push_back({Var("in_task" + std::to_string(split.size())), clamp(part, 1, loop.extent)});
    func.split(loop.var, loop.var, split.back().var, split.back().extent, move_back);
  }
  const std::size_t first = split.size();
  split.insert(split.end(), loops.begin(), loops.end());
  std::vector<Halide::VarOrRVar> order;
  order.reserve(split.size());
  for (const Axis& loop : split) order.emplace_back(loop.var);
  func.reorder(order);
  loops = std::move(split);
  fuse_into_tasks(func, loops, first);
}

/// Vectorises and unrolls the nest, and leaves in `loops` those that remain.
void unroll(Func& func, std::vector<Axis>& loops, const LoopNest& nest) {
  const auto split = [&](Axis& loop, const Var& inner, int step) {
    func.split(loop.var, loop.var, inner, step, move_back);
    loop.extent = Halide::Internal::simplify((loop.extent + step - 1) / step);
  };
  const Var in_vector("in_vector");
  Var written_out("written_out");
  split(loops[nest.vector_axis], in_vector, nest.lanes);
  Axis across = loops[nest.unrolled_axis];
  loops.erase(loops.begin() + nest.unrolled_axis);
  if (is_const(across.extent, nest.unrolled)) {
    written_out = across.var;
  } else {
    split(across, written_out, nest.unrolled);
    // The few blocks of a short axis share their cache lines.
    loops.insert(loops.begin() + (constant_of(across.extent) <= 4 ? 0 : 1), across);
  }
  std::vector<Halide::VarOrRVar> order{in_vector, written_out};
  for (const Axis& loop : loops) order.emplace_back(loop.var);
  func.reorder(order).vectorize(in_vector).unroll(written_out);
}

}  // namespace

std::vector<Expr> LoopNest::point() const {
  std::vector<Expr> coordinates;
  coordinates.reserve(axes.size());
  for (const Axis& axis : axes) coordinates.emplace_back(axis.var);
  return coordinates;
}

Expr iterations_of(const LoopNest& nest) {
  Expr count = nest.work;
  for (const Axis& axis : nest.axes) count = min(count, 1 << 30) * wide(axis.extent);
  return count;
}

int constant_of(const Expr& size) {
  const auto value = Halide::Internal::as_const_int(Halide::Internal::simplify(size));
  ensure(value.has_value(), "a size of a static loop is a constant");
  return static_cast<int>(std::min<std::int64_t>(*value, 1 << 30));
}

Func named_func(const std::string& name) { return Func(Halide::Internal::Function(name)); }

Halide::Tuple to_tuple(const std::vector<Value>& values) {
  std::vector<Expr> parts;
  for (const Value& value : values) {
    for (const Expr& part : {value.real, value.imag}) {
      // Several of Halide's passes walk an expression as a tree.
      if (part.defined()) parts.push_back(Halide::Internal::common_subexpression_elimination(part));
    }
  }
  return Halide::Tuple(parts);
}

std::vector<Value> from_tuple(const Func& func, const std::vector<Expr>& point,
                              const std::vector<DType>& dtypes) {
  int next = 0;
  const auto part = [&] { return Halide::Internal::Call::make(func.function(), point, next++); };
  std::vector<Value> values;
  values.reserve(dtypes.size());
  for (const DType dtype : dtypes) values.push_back({part(), is_complex(dtype) ? part() : Expr()});
  return values;
}

Halide::LoopLevel schedule_nest(Func func, const LoopNest& nest, RunTimeSizes& sizes) {
  for (const Axis& axis : nest.axes) {
    nest.sliding ? func.bound_extent(axis.var, axis.extent) : func.bound(axis.var, 0, axis.extent);
  }
  if (nest.axes.empty()) return {func, Var::outermost()};
  std::vector<Axis> loops = nest.axes;
  if (nest.unrolled_axis >= 0) {
    unroll(func, loops, nest);
    if (loops.empty()) return {func, Var::outermost()};
  } else if (nest.largest_block > 1) {
    const Var in_block("in_block");
    func.split(loops[0].var, loops[0].var, in_block, nest.block, move_back);
    func.vectorize(in_block, nest.lanes, Halide::TailStrategy::RoundUp);
    loops[0].extent = Halide::Internal::simplify((loops[0].extent + nest.block - 1) / nest.block);
  }
  if (nest.least_threaded > 0) {
    make_parallel(func, loops, nest, sizes);
  } else if (nest.parallel) {
    make_parallel(func, loops,
                  static_cast<double>(constant_of(nest.work)) * nest.largest_block * nest.unrolled);
  }
  func.never_partition_all();
  const bool blocks_lead = nest.unrolled_axis >= 0 && loops.size() > 1 &&
                           loops[0].var.same_as(nest.axes[nest.unrolled_axis].var);
  if (nest.peel) func.partition(loops[blocks_lead ? 1 : 0].var, Halide::Partition::Auto);
  return {func, loops[0].var};
}

}  // namespace tenfold::halide
