#include "schedules/src/fusion/lower_group.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "schedules/src/kernel/simplify_loops.h"

namespace tenfold {
namespace {

using Kind = KernelValue::Kind;
using Operands = InlineVector<ValueId>;

class Lowering {
 public:
  Lowering(const Graph& graph, const std::vector<NodePlacement>& placements, DType index_dtype)
      : graph_(graph), placements_(placements), index_dtype_(index_dtype) {}

  LoweredGroup run(const Group& group) && {
    kernel_.extents = group.extents();
    for (const Instance& instance : std::views::reverse(group.instances())) {
      Operands operands;
      for (const Access& operand : instance.operands) operands.push_back(value_of(operand));
      values_.emplace(instance.element, compute(instance, operands));
    }
    for (const Access& output : std::views::reverse(group.outputs())) {
      kernel_.outputs.push_back(
          {offset_of(output.position, placements_[output.node].layout), values_.at(output)});
    }
    return {simplify_loops(std::move(kernel_)), std::move(inputs_)};
  }

 private:
  ValueId constant(DType dtype, const ElementBytes& bytes) {
    const auto [entry, is_new] = constants_.try_emplace({dtype, bytes});
    if (is_new)
      entry->second = kernel_.add({.kind = Kind::Constant, .dtype = dtype, .bytes = bytes});
    return entry->second;
  }

  ValueId counter(const LoopIndex& index, DType dtype) {
    return convert(kernel_.add({.kind = Kind::Counter, .dtype = index_dtype_, .index = index}),
                   dtype);
  }

  ValueId integer(Dim value, DType dtype) {
    return value.is_static() ? constant(dtype, element_bytes(value.value(), dtype))
                             : counter(value, dtype);
  }

  ValueId apply(Op op, DType dtype, Operands operands) {
    return kernel_.add(
        {.kind = Kind::Apply, .dtype = dtype, .op = op, .operands = std::move(operands)});
  }

  ValueId convert(ValueId value, DType dtype) {
    return kernel_.values[value].dtype == dtype ? value : apply(Op::Convert, dtype, {value});
  }

  /// `shift` holds at most one value, to add to the offset.
  ValueId load(const Access& element, Operands shift = {}) {
    const NodeId base = placements_[element.node].base;
    const Node& source = graph_[base];
    const DType dtype = source.type.dtype;
    if (source.kind == Node::Kind::Constant && source.count() == 1) {
      ElementBytes bytes{};
      std::memcpy(bytes.data(), TensorImpl::of(source.constant).data, itemsize(dtype));
      return constant(dtype, bytes);
    }
    const int buffer = static_cast<int>(std::ranges::find(inputs_, base) - inputs_.begin());
    if (buffer == std::ssize(inputs_)) {
      inputs_.push_back(base);
      kernel_.inputs.push_back(dtype);
    }
    return kernel_.add({.kind = Kind::Load,
                        .dtype = dtype,
                        .operands = std::move(shift),
                        .index = offset_of(element.position, placements_[element.node].layout),
                        .buffer = buffer});
  }

  ValueId value_of(const Access& element) {
    const auto [entry, is_new] = values_.try_emplace(element);
    if (is_new) entry->second = load(element);
    return entry->second;
  }

  ValueId compute(const Instance& instance, const Operands& operands) {
    const Node& node = graph_[instance.element.node];
    const DType dtype = node.type.dtype;
    switch (class_of(node.op)) {
      case OpClass::View: return operands[0];
      case OpClass::Elementwise: return apply(node.op, dtype, operands);
      case OpClass::Reduction: return reduce(node, instance.reduced, operands);
      case OpClass::Assembly: return assemble(instance.element, operands);
      case OpClass::GatherScatter: return gather(instance.element, operands);
      case OpClass::Source:
        if (node.is(Op::Size)) return integer(node.get<SizeAttributes>().size, dtype);
        return counter(instance.element.position[node.get<IotaAttributes>().axis], dtype);
      case OpClass::Scan:
      case OpClass::Contraction:
      case OpClass::LibraryCall:
      case OpClass::Composite:
      case OpClass::Identity:
      case OpClass::Call: break;
    }
    fail<InternalError>("{} cannot be fused", info(node.op).name);
  }

  ValueId reduce(const Node& node, LoopSet loops, const Operands& operands) {
    const DType dtype = node.type.dtype;
    if (loops != 0) {
      return kernel_.add({.kind = Kind::Reduce,
                          .dtype = dtype,
                          .op = node.op,
                          .operands = operands,
                          .reduced = loops});
    }
    ValueId total = operands[0];
    // Starting from the identity shows in the sign of a zero sum, and in complex infinities.
    if (is_inexact(dtype) && (node.is(Op::Sum) || node.is(Op::Prod))) {
      total = apply(combiner(node.op), dtype, {constant(dtype, identity(node.op, dtype)), total});
    }
    for (const ValueId operand : operands | std::views::drop(1)) {
      total = apply(combiner(node.op), dtype, {total, operand});
    }
    return total;
  }

  ValueId assemble(const Access& element, const Operands& operands) {
    const std::vector<std::vector<LoopIndex>> conditions = assembly_conditions(graph_, element);
    ValueId rest = operands.back();
    for (std::size_t i = conditions.size(); i-- > 0;) {
      ValueId chosen = operands[i];
      for (const LoopIndex& condition : conditions[i]) {
        if (surely_less(condition.high(), 0)) chosen = rest;
        if (surely_at_most(0, condition.low()) || chosen == rest) continue;
        chosen = kernel_.add({.kind = Kind::Choose,
                              .dtype = kernel_.values[rest].dtype,
                              .operands = {chosen, rest},
                              .index = condition});
      }
      rest = chosen;
    }
    return rest;
  }

  ValueId gather(const Access& element, const Operands& starts) {
    const Node& node = graph_[element.node];
    const auto& [dimensions, slice_sizes] = node.get<GatherAttributes>();
    const NodeId source = node.operands[0];
    const DType dtype = graph_[node.operands[1]].type.dtype;
    Operands shift;
    for (std::size_t k = 0; k < starts.size(); ++k) {
      const int axis = dimensions.start_index_map[k];
      const Dim stride = placements_[source].layout.strides[axis];
      const Dim last = graph_[source].type.shape[axis] - slice_sizes[axis];
      if (stride == 0 || last == 0) continue;
      // The limits matter only for a buffer so large that the scheduler rejects this kernel.
      const auto narrow = [&](Dim n) -> Dim {
        if (index_dtype_ == int64 || !n.is_static()) return n;
        return std::clamp(n.value(), -narrow_index_limit, narrow_index_limit);
      };
      const DType common = index_dtype_ == int64 ? int64 : dtype;
      ValueId start = apply(Op::Maximum, common, {convert(starts[k], common), integer(0, common)});
      start = apply(Op::Minimum, common, {start, integer(narrow(last), common)});
      start = convert(start, index_dtype_);
      if (stride != 1) {
        start = apply(Op::Multiply, index_dtype_, {start, integer(narrow(stride), index_dtype_)});
      }
      shift = {shift.empty() ? start : apply(Op::Add, index_dtype_, {shift[0], start})};
    }
    return load({source, gather_origin(graph_, element)}, shift);
  }

  const Graph& graph_;
  const std::vector<NodePlacement>& placements_;
  DType index_dtype_;
  Kernel kernel_;
  std::vector<NodeId> inputs_;
  std::map<Access, ValueId> values_;
  std::map<std::pair<DType, ElementBytes>, ValueId> constants_;
};

}  // namespace

LoweredGroup lower_group(const Graph& graph, const std::vector<NodePlacement>& placements,
                         const Group& group, DType index_dtype) {
  return Lowering(graph, placements, index_dtype).run(group);
}

}  // namespace tenfold
