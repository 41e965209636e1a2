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
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

constexpr std::string_view op = "scan";

std::vector<TensorType> operand_types(const Graph& body, const ScanForm& form) {
  std::vector<TensorType> types = input_types(body);
  for (TensorType& type : std::span(types).subspan(form.invariants + form.carries)) {
    type.shape.insert(type.shape.begin(), form.length);
  }
  return types;
}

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
  for (const TensorType& type : operand_types(body, form)) add_input(whole, type);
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

/// A scan over equal blocks of steps, and then one over the steps left, which are fewer than the
/// blocks. Only the first expands again, so the whole nest has two loops for each level. Where
/// nothing is saved, a block stays one flat loop.
class Nest {
 public:
  Nest(const Graph& body, const ScanForm& form)
      : body_(body),
        form_(form),
        steps_(form.length.value()),
        blocks_(count_blocks(steps_, form.checkpoints)),
        block_steps_(steps_ / blocks_),
        steps_left_(steps_ % blocks_) {}

  Tensors operator()(std::span<const Tensor> operands) const {
    Tensors results =
        run_blocks(with_steps(operands, form_.reverse ? steps_left_ : 0, steps_ - steps_left_));
    if (steps_left_ == 0) return results;
    Tensors rest = with_steps(operands, form_.reverse ? 0 : steps_ - steps_left_, steps_left_);
    std::copy_n(results.begin(), form_.carries, rest.begin() + form_.invariants);
    Tensors last = bind_call(scan_of(body_, steps_left_), rest);
    for (std::size_t i = form_.carries; i < last.size(); ++i) {
      last[i] = form_.reverse ? concat({last[i], results[i]}) : concat({results[i], last[i]});
    }
    return last;
  }

 private:
  std::span<Tensor> sequences_of(Tensors& operands) const {
    return std::span(operands).subspan(form_.invariants + form_.carries);
  }

  CallRef scan_of(Graph body, std::int64_t steps) const {
    ScanForm form = form_;
    form.length = steps;
    return std::make_shared<ScanCall>(std::move(body), form);
  }

  Tensors with_steps(std::span<const Tensor> operands, std::int64_t first,
                     std::int64_t count) const {
    Tensors some(operands.begin(), operands.end());
    for (Tensor& sequence : sequences_of(some))
      sequence = slice(sequence, {{first, first + count}});
    return some;
  }

  Tensors run_blocks(Tensors operands) const {
    for (Tensor& sequence : sequences_of(operands)) {
      Shape shape = sequence.shape();
      shape[0] = block_steps_;
      shape.insert(shape.begin(), blocks_);
      sequence = reshape(sequence, shape);
    }
    ScanForm inner = form_;
    inner.length = block_steps_;
    Graph block = trace_closed(op, operand_types(body_, inner), [&](std::span<const Tensor> x) {
      return bind_call(scan_of(body_, block_steps_), x);
    });
    Tensors results = bind_call(scan_of(std::move(block), blocks_), operands);
    for (Tensor& stacked : std::span(results).subspan(form_.carries)) {
      Shape shape(stacked.shape().begin() + 1, stacked.shape().end());
      shape[0] = blocks_ * block_steps_;
      stacked = reshape(stacked, shape);
    }
    return results;
  }

  const Graph& body_;
  const ScanForm& form_;
  std::int64_t steps_;
  std::int64_t blocks_;
  std::int64_t block_steps_;
  std::int64_t steps_left_;
};

}  // namespace

std::optional<Graph> expand_for_reverse(const ScanCall& call) {
  const ScanForm& form = call.form();
  if (auto moved = move_invariant_work(call.body(), form)) return moved;
  if (form.checkpoints == 0) return {};
  if (!form.length.is_static()) {
    fail<UnsupportedError>(
        "scan: checkpoints need a known number of steps, but the length is {}; make that size "
        "static, or leave checkpoints out",
        form.length);
  }
  if (form.length.value() <= form.checkpoints) return {};
  return trace_closed(op, operand_types(call.body(), form), Nest(call.body(), form));
}

}  // namespace tenfold
