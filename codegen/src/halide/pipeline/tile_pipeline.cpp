#include "codegen/src/halide/pipeline/tile_pipeline.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "codegen/src/halide/pipeline/loop_nest.h"
#include "codegen/src/halide/pipeline/reduction.h"
#include "runtime/src/core/fail.h"
#include "schedules/src/cpu/tiling.h"

namespace tenfold::halide {
namespace {

using Halide::Expr;
using Halide::Func;
using Kind = KernelValue::Kind;
using Part = BufferRole::Part;

std::vector<Part> parts_of(DType dtype) {
  return is_complex(dtype) ? std::vector{Part::Real, Part::Imaginary} : std::vector{Part::Whole};
}

/// Where a stage is within the tile.
struct Point {
  /// For each loop of the kernel.
  std::vector<Expr> counters;
  int vector_loop;

  bool varies_across_lanes(const LoopIndex& index) const {
    return vector_loop >= 0 && index.stride(vector_loop).value_or(0) != 0;
  }
};

class PipelineBuilder {
 public:
  explicit PipelineBuilder(const CpuKernel& scheduled)
      : scheduled_(scheduled),
        kernel_(scheduled.kernel),
        origins_(scheduled.tile.size(), 0),
        stage_of_(kernel_.values.size()) {
    for (const int loop : scheduled.tiled_loops)
      origins_[loop] = Halide::Param<int>(origin_name(loop));
    result_.shape = shape_tiles(scheduled, result_.sizes);
    for (int input = 0; input < std::ssize(kernel_.inputs); ++input) declare_input(input);
  }

  TilePipeline run() && {
    std::vector<Func> outputs;
    for (std::size_t number = 0; number < scheduled_.stages.size(); ++number) {
      const Stage& stage = scheduled_.stages[number];
      Func func = stage.kind == Stage::Kind::Reduction ? reduce(number) : map(number);
      funcs_.push_back(func);
      if (stage.kind == Stage::Kind::Output) {
        declare_outputs(number);
        outputs.push_back(func);
      } else {
        func.compute_root();
        for (const ValueId id : stage.results) stage_of_[id] = number;
      }
    }
    result_.pipeline = Halide::Pipeline(outputs);
    return std::move(result_);
  }

 private:
  static Halide::Var var_of(int loop) { return Halide::Var(fmt::format("i{}", loop)); }

  Expr size(Dim value) { return result_.sizes.of(value); }

  /// The loops that a stage's Func has: those that may be longer than 1 within a tile.
  LoopList func_loops(std::size_t stage) const {
    LoopList loops;
    for (const int loop : scheduled_.schedules[stage].loops) {
      if (scheduled_.tile[loop] > 1 || has(scheduled_.sized, loop)) loops.push_back(loop);
    }
    return loops;
  }

  std::vector<DType> dtypes_of(std::span<const ValueId> values) const {
    std::vector<DType> dtypes;
    dtypes.reserve(values.size());
    for (const ValueId id : values) dtypes.push_back(kernel_.values[id].dtype);
    return dtypes;
  }

  void declare_input(int input) {
    const DType dtype = kernel_.inputs[input];
    inputs_.emplace_back();
    for (const Part part : parts_of(dtype)) {
      const std::string name =
          fmt::format("in{}_{}", input, part == Part::Imaginary ? "imag" : "real");
      Halide::Parameter buffer(carrier_type(dtype), true, 1, name);
      buffer.set_min_constraint(0, 0);
      inputs_.back().push_back(buffer);
      result_.buffers[name] = {input, part};
    }
  }

  void declare_outputs(std::size_t number) {
    const Stage& stage = scheduled_.stages[number];
    const LoopIndex& index = kernel_.outputs[stage.outputs[0]].index;
    const Expr tile_offset = index_expr(index, {std::vector<Expr>(origins_.size(), 0), -1});
    const LoopList loops = func_loops(number);
    const bool is_held = scheduled_.holds_outputs;
    std::vector<Expr> strides;
    std::vector<Expr> held_strides;
    Expr covered = 1;
    for (const int loop : loops) {
      strides.push_back(size(index.coefficient(loop)));
      held_strides.push_back(covered);
      if (is_held) covered = result_.sizes.define(covered * result_.shape.tile[loop]);
    }
    std::vector<Halide::OutputImageParam> buffers = funcs_[number].output_buffers();
    auto buffer = buffers.begin();
    for (const int output : stage.outputs) {
      const int place = static_cast<int>(kernel_.inputs.size()) + output;
      const DType dtype = kernel_.values[kernel_.outputs[output].value].dtype;
      if (is_held) result_.held.push_back({place, dtype, tile_offset, loops, strides});
      for (const Part part : parts_of(dtype)) {
        for (int axis = 0; axis < std::ssize(loops); ++axis) {
          buffer->dim(axis).set_stride((is_held ? held_strides : strides)[axis]);
          // Halide gives the others the bounds of the first.
          if (buffer == buffers.begin())
            buffer->dim(axis).set_bounds(0, result_.shape.tile[loops[axis]]);
        }
        result_.buffers[(buffer++)->name()] = {place, part, is_held ? Expr(0) : tile_offset};
      }
    }
  }

  /// The likely side of a clamp or a choice is the one that a peeled loop keeps for its middle.
  Expr atom_expr(const LoopIndex::Atom& atom, const Point& point) {
    if (!atom.operand) return origins_[atom.loop] + point.counters[atom.loop];
    const Expr operand = index_expr(*atom.operand, point);
    if (atom.kind != LoopIndex::Atom::Kind::Clamp) {
      const Expr divisor = max(size(atom.divisor), 1);
      return atom.kind == LoopIndex::Atom::Kind::Quotient ? operand / divisor : operand % divisor;
    }
    const bool mostly_inside =
        point.varies_across_lanes(*atom.operand) &&
        2 * estimate(atom.high - atom.low) > estimate(atom.operand->high() - atom.operand->low());
    Expr clamped = operand;
    const auto hinted = [&](const Expr& e) { return mostly_inside ? likely(e) : e; };
    if (!surely_at_most(atom.operand->high(), atom.high))
      clamped = min(hinted(clamped), size(atom.high));
    if (!surely_at_most(atom.low, atom.operand->low()))
      clamped = max(hinted(clamped), size(atom.low));
    return clamped;
  }

  Expr index_expr(const LoopIndex& index, const Point& point) {
    Expr sum = size(index.constant());
    for (const auto& [atom, factor] : index.terms()) sum += atom_expr(atom, point) * size(factor);
    return sum;
  }

  Value load(const KernelValue& value, const std::vector<Value>& shift, const Point& point) {
    Expr index = index_expr(value.index, point);
    // Halide would load all that lies between the lanes and shuffle it. Beyond this stride that is
    // no faster, and far more code.
    constexpr std::int64_t longest_shuffled = 8;
    if (const std::optional<Dim> stride =
            point.vector_loop < 0 ? std::nullopt : value.index.stride(point.vector_loop);
        stride && stride->is_static() && stride->value() > longest_shuffled &&
        stride->value() <= most_lanes) {
      index += hidden_zero_ * point.counters[point.vector_loop];
    }
    if (!shift.empty()) {
      index = unsafe_promise_clamped(index + Halide::cast<int>(shift[0].real), 0,
                                     static_cast<int>(narrow_index_limit));
    }
    const std::vector<Halide::Parameter>& parts = inputs_[value.buffer];
    const Expr real = Halide::Internal::Call::make(parts[0], {index});

    return {real, parts.size() > 1 ? Halide::Internal::Call::make(parts[1], {index}) : Expr()};
  }

  Value choose(const LoopIndex& index, const Value& inside, const Value& outside,
               const Point& point) {
    const Expr condition = index_expr(index, point) >= 0;
    const auto part = [&](Expr a, Expr b) {
      if (!a.defined()) return a;
      if (point.varies_across_lanes(index)) {
        Expr& usual = estimate(index.high() + index.low()) >= 0 ? a : b;
        usual = likely(usual);
      }
      return select(condition, a, b);
    };
    return {part(inside.real, outside.real), part(inside.imag, outside.imag)};
  }

  Value compute(const KernelValue& value, const std::vector<Value>& operands, const Point& point) {
    switch (value.kind) {
      case Kind::Constant: return result_.maths.constant(value.dtype, value.bytes);
      case Kind::Counter: return {cast(carrier_type(int32), index_expr(value.index, point)), {}};
      case Kind::Load: return load(value, operands, point);
      case Kind::Choose: return choose(value.index, operands[0], operands[1], point);
      case Kind::Apply:
        return result_.maths.apply(value.op, dtypes_of(value.operands), value.dtype, operands);
      case Kind::Reduce: break;
    }
    fail<InternalError>("a reduction is in the body of another stage");
  }

  Value take(ValueId id, const Point& point) const {
    const std::size_t source = stage_of_[id];
    std::vector<Expr> coordinates;
    for (const int loop : func_loops(source)) coordinates.push_back(point.counters[loop]);
    const Stage& stage = scheduled_.stages[source];
    return from_tuple(
        funcs_[source], coordinates,
        dtypes_of(stage.results))[std::ranges::find(stage.results, id) - stage.results.begin()];
  }

  /// What a stage stores, or for a reduction what it combines, given its reduced loops' counters.
  std::vector<Value> evaluate(std::size_t number, const std::vector<Expr>& reduced) {
    const Stage& stage = scheduled_.stages[number];
    const StageSchedule& schedule = scheduled_.schedules[number];
    Point point{std::vector<Expr>(origins_.size(), 0), schedule.vector_loop};
    for (const int loop : func_loops(number)) point.counters[loop] = var_of(loop);
    for (std::size_t i = 0; i < reduced.size(); ++i)
      point.counters[schedule.reduced[i]] = reduced[i];

    std::map<ValueId, Value> values;
    for (const ValueId id : stage.taken) values[id] = take(id, point);
    for (const ValueId id : stage.body) {
      std::vector<Value> operands;
      for (const ValueId operand : kernel_.values[id].operands)
        operands.push_back(values.at(operand));
      values[id] = compute(kernel_.values[id], operands, point);
    }
    std::vector<Value> results;
    results.reserve(stage.results.size());
    for (const ValueId id : stage.results) {
      results.push_back(values.at(reduced.empty() ? id : kernel_.values[id].operands[0]));
    }
    return results;
  }

  /// The fewest blocks that are at most `largest` and fit in `extent`, each as short as can be.
  Expr sized_block(const Expr& extent, int largest, int lanes) {
    const Expr vectors = ceiling_quotient(extent, lanes);
    const Expr blocks = ceiling_quotient(vectors, clamp(extent / lanes, 1, largest / lanes));
    return clamp(result_.sizes.define(ceiling_quotient(vectors, blocks)), 1, largest / lanes) *
           lanes;
  }

  LoopNest nest_of(std::size_t number) {
    const StageSchedule& schedule = scheduled_.schedules[number];
    LoopNest nest{.unrolled = schedule.unrolled,
                  .parallel = schedule.parallel,
                  .least_threaded = static_cast<int>(schedule.least_threaded),
                  .sliding = schedule.inside >= 0};
    const std::vector<std::int64_t> region = scheduled_.region(number);
    for (const int loop : func_loops(number)) {
      if (loop == schedule.unrolled_loop) nest.unrolled_axis = static_cast<int>(nest.axes.size());
      if (loop == schedule.vector_loop) nest.vector_axis = static_cast<int>(nest.axes.size());
      nest.axes.push_back(
          {var_of(loop), nest.sliding ? static_cast<int>(region[loop]) : result_.shape.tile[loop]});
    }
    if (schedule.loops.contains(schedule.vector_loop)) {
      nest.lanes = schedule.lanes;
      nest.block = nest.largest_block = std::max(static_cast<int>(schedule.block), schedule.lanes);
      if (!nest.sliding && has(scheduled_.sized, schedule.vector_loop) &&
          nest.largest_block > nest.lanes) {
        nest.block = sized_block(nest.axes[0].extent, nest.largest_block, nest.lanes);
      }
    }
    return nest;
  }

  /// Reading across rows takes one instruction less for each element if their length is a constant.
  Expr stored_row(int loop, const Expr& extent) const {
    if (!has(scheduled_.sized, loop) || !scheduled_.tiled_loops.contains(loop)) return extent;
    const std::int64_t longest = scheduled_.longest_tile(loop);
    return longest <= 2 * scheduled_.tile_rule.least[loop] ? static_cast<int>(longest) : extent;
  }

  Func map(std::size_t number) {
    LoopNest nest = nest_of(number);
    nest.peel = scheduled_.schedules[number].peel;
    Func func = named_func(fmt::format("stage{}", number));
    func(nest.point()) = to_tuple(evaluate(number, {}));
    schedule_nest(func, nest, result_.sizes);
    // Rows of an odd number of cache lines fall into different sets when they are read across.
    const Stage& stage = scheduled_.stages[number];
    const int line = 64 / func.types()[0].bytes();
    if (stage.kind == Stage::Kind::Temporary && nest.axes.size() > 1) {
      const Expr row = stored_row(func_loops(number)[0], nest.axes[0].extent);
      func.bound_storage(nest.axes[0].var,
                         result_.sizes.define(row + select(row % (2 * line) == 0, line, 0)));
    }
    return func;
  }

  Func reduce(std::size_t number) {
    const Stage& stage = scheduled_.stages[number];
    const StageSchedule& schedule = scheduled_.schedules[number];
    Reduction reduction{.name = fmt::format("stage{}", number),
                        .dtypes = dtypes_of(stage.results),
                        .nest = nest_of(number),
                        .is_one_run = schedule.is_one_run};
    for (const ValueId id : stage.results) reduction.ops.push_back(kernel_.values[id].op);
    for (const int loop : schedule.reduced) reduction.extents.push_back(result_.shape.tile[loop]);
    if (schedule.reduced.contains(schedule.vector_loop)) {
      reduction.lanes = schedule.lanes;
      reduction.peel = schedule.peel;
    }
    for (std::size_t earlier = 0; earlier < number; ++earlier) {
      if (std::cmp_equal(scheduled_.schedules[earlier].inside, number))
        reduction.inside.push_back(funcs_[earlier]);
    }
    reduction.elements = [&](const std::vector<Expr>& counters) {
      return evaluate(number, counters);
    };
    return define_reduction(reduction, result_.maths, result_.sizes);
  }

  const CpuKernel& scheduled_;
  const Kernel& kernel_;
  std::vector<Expr> origins_;
  Halide::Param<int> hidden_zero_{hidden_zero_name};
  std::vector<std::vector<Halide::Parameter>> inputs_;
  std::vector<Func> funcs_;
  /// The stage that keeps each value, for those that one does.
  std::vector<std::size_t> stage_of_;
  TilePipeline result_;
};

}  // namespace

std::string origin_name(int loop) { return fmt::format("origin{}", loop); }

TilePipeline build_pipeline(const CpuKernel& scheduled) { return PipelineBuilder(scheduled).run(); }

}  // namespace tenfold::halide
