#include "autodiff/src/calls/scan_expansion.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/residuals.h"
#include "graph/src/calls/subgraph.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/slicing.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

constexpr std::string_view op = "scan";

/// The invariants, and the values that follow from them and from constants without growing. A
/// larger value is better made inside the kernel that reads it.
std::vector<bool> find_movable(const Graph& body, int invariants) {
  std::vector<bool> movable(invariants, true);
  movable.resize(body.nodes.size());
  std::vector<bool> constant(body.nodes.size());
  for (NodeId id = body.input_count; id < body.size(); ++id) {
    const Node& node = body[id];
    if (node.is(OpClass::Call) || node.can_fail()) continue;
    bool is_fixed = true;
    std::int64_t largest = -1;
    for (const NodeId operand : node.operands) {
      is_fixed = is_fixed && (movable[operand] || constant[operand]);
      if (movable[operand]) largest = std::max(largest, estimated_size(body[operand].type.shape));
    }
    constant[id] = is_fixed && largest < 0;
    movable[id] = is_fixed && estimated_size(node.type.shape) <= largest;
  }
  return movable;
}

std::optional<Graph> move_invariant_work(const Graph& body, ScanForm form) {
  const std::vector<bool> movable = find_movable(body, form.invariants);
  std::vector<bool> read_inside(body.nodes.size());
  for (const NodeId output : body.outputs) read_inside[output] = true;
  for (NodeId id = 0; id < body.size(); ++id) {
    if (movable[id]) continue;
    for (const NodeId operand : body[id].operands) read_inside[operand] = true;
  }
  std::vector<NodeId> invariants;
  for (NodeId id = 0; id < body.size(); ++id) {
    if (movable[id] && read_inside[id]) invariants.push_back(id);
  }
  if (invariants.empty() || invariants.back() < body.input_count) return {};

  Graph lighter;
  NodeCopier inside(body, lighter);
  for (const NodeId id : invariants) inside.replace_by_input(id);
  for (NodeId id = form.invariants; id < body.input_count; ++id) inside.replace_by_input(id);
  lighter.outputs = inside.copy_with_failures(body.outputs);

  Graph whole;
  for (const TensorType& type : scan_operand_types(body, form)) add_input(whole, type);
  NodeCopier ahead(body, whole);
  for (NodeId id = 0; id < form.invariants; ++id) ahead.replace(id, id);
  NodeIds operands = ahead.copy(invariants);
  for (NodeId id = form.invariants; id < body.input_count; ++id) operands.push_back(id);
  form.invariants = static_cast<int>(invariants.size());
  append(whole.outputs,
         whole.add_call(std::make_shared<ScanCall>(std::move(lighter), form), std::move(operands)));
  return whole;
}

/// The least power of `base` that is at least `steps`, as its exponent.
int count_levels(std::int64_t steps, std::int64_t base) {
  int levels = 0;
  for (; steps > 1; ++levels) steps = ((steps - 1) / base) + 1;
  return levels;
}

/// The fewest blocks that need no more levels than `most` would.
std::int64_t count_blocks(std::int64_t steps, std::int64_t most) {
  const int levels = count_levels(steps, most);
  const auto root = static_cast<std::int64_t>(std::pow(static_cast<double>(steps), 1.0 / levels));
  std::int64_t blocks = std::max<std::int64_t>(root - 1, 2);
  while (count_levels(steps, blocks) > levels) ++blocks;
  return blocks;
}

/// A scan over equal blocks of steps, and then one over the steps left, which are fewer than a
/// level has.
///
/// For a known length the blocks are few and long, and expand again, so the whole nest has two
/// loops for each level. Where nothing is saved, a block stays one flat loop. For a symbolic length
/// they are short and many, so that a level which a short run does not need has no steps, and the
/// scan over them is nested in turn until the `levels` are used up.
class Nest {
 public:
  Nest(const Graph& body, const ScanForm& form)
      : body_(body),
        form_(form),
        blocks_(count_blocks(form.length.value(), form.checkpoints)),
        block_steps_(form.length / blocks_) {}

  Nest(const Graph& body, const ScanForm& form, Dim block_steps, int levels)
      : body_(body),
        form_(form),
        blocks_(form.length / block_steps),
        block_steps_(block_steps),
        levels_(levels) {}

  // NOLINTNEXTLINE(misc-no-recursion)
  Tensors operator()(std::span<const Tensor> operands) const {
    const Dim in_blocks = blocks_ * block_steps_;
    const Dim steps_left = form_.length - in_blocks;
    Tensors results = run_blocks(with_steps(operands, form_.reverse ? steps_left : 0, in_blocks));
    if (steps_left == 0) return results;
    Tensors rest = with_steps(operands, form_.reverse ? 0 : in_blocks, steps_left);
    std::copy_n(results.begin(), form_.carries, rest.begin() + form_.invariants);
    Tensors last = bind_call(std::make_shared<ScanCall>(body_, form_with(steps_left)), rest);
    for (std::size_t i = form_.carries; i < last.size(); ++i) {
      last[i] = form_.reverse ? concat({last[i], results[i]}) : concat({results[i], last[i]});
    }
    return last;
  }

 private:
  std::span<Tensor> sequences_of(Tensors& operands) const {
    return std::span(operands).subspan(form_.invariants + form_.carries);
  }

  ScanForm form_with(Dim steps) const {
    ScanForm form = form_;
    form.length = steps;
    return form;
  }

  Tensors with_steps(std::span<const Tensor> operands, Dim first, Dim count) const {
    Tensors some(operands.begin(), operands.end());
    for (Tensor& sequence : sequences_of(some)) sequence = slice_along(sequence, 0, {first, count});
    return some;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Tensors run_blocks(Tensors operands) const {
    for (Tensor& sequence : sequences_of(operands)) {
      Shape shape = sequence.shape();
      shape[0] = block_steps_;
      shape.insert(shape.begin(), blocks_);
      sequence = reshape(sequence, shape);
    }
    const ScanForm inner = form_with(block_steps_);
    Graph block =
        trace_closed(op, scan_operand_types(body_, inner), [&](std::span<const Tensor> x) {
          return bind_call(std::make_shared<ScanCall>(body_, inner), x);
        });
    Tensors results =
        levels_ > 2
            ? Nest(block, form_with(blocks_), block_steps_, levels_ - 1)(operands)
            : bind_call(std::make_shared<ScanCall>(std::move(block), form_with(blocks_)), operands);
    for (Tensor& stacked : std::span(results).subspan(form_.carries)) {
      Shape shape(stacked.shape().begin() + 1, stacked.shape().end());
      shape[0] = blocks_ * block_steps_;
      stacked = reshape(stacked, shape);
    }
    return results;
  }

  const Graph& body_;
  ScanForm form_;
  Dim blocks_;
  Dim block_steps_;
  int levels_ = 2;
};

/// The depth is fixed when the function is traced, so it leaves room for far more steps than are
/// likely. Beyond those the outermost level grows. Each level multiplies the loops to compile, so
/// blocks are made longer than the checkpoints before a fifth is added. A block has its memory
/// even if it never runs, so none is longer than the likely length.
Nest nest_for_any_length(const Graph& body, ScanForm form) {
  constexpr std::int64_t headroom = 16;
  constexpr int most_levels = 4;
  const auto likely = std::clamp(estimate(form.length), default_hint, std::int64_t{1} << 40);
  const std::int64_t steps = headroom * likely;
  std::int64_t block_steps = std::min(std::exchange(form.checkpoints, 0), likely);
  while (count_levels(steps, block_steps) > most_levels) ++block_steps;
  return {body, form, block_steps, count_levels(steps, block_steps)};
}

}  // namespace

std::optional<Graph> expand_for_reverse(const ScanCall& call) {
  const ScanForm& form = call.form();
  if (auto moved = move_invariant_work(call.body(), form)) return moved;
  if (form.checkpoints == 0 || surely_at_most(form.length, form.checkpoints)) return {};
  return trace_closed(
      op, scan_operand_types(call.body(), form),
      form.length.is_static() ? Nest(call.body(), form) : nest_for_any_length(call.body(), form));
}

}  // namespace tenfold
