#include "runtime/src/primitives/shape_rules.h"

#include <limits>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/class_shapes.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

void check_signature(Op op, const Attributes& attributes, std::size_t count) {
  const OpInfo& facts = info(op);
  if (facts.operands < 0 ? count == 0 && op != Op::Call
                         : count != static_cast<std::size_t>(facts.operands)) {
    fail<ArgumentError>("{}: cannot take {} operands", facts.name, count);
  }
  if (!suits(op, attributes)) {
    fail<ArgumentError>("{}: the attributes \"{}\" are those of another op", facts.name,
                        to_string(attributes));
  }
}

const TensorType& source_type(Op op, const Attributes& attributes) {
  if (op == Op::Full) return std::get<FullAttributes>(attributes).type;
  if (op == Op::Size) {
    static const TensorType size{int64};
    return size;
  }
  const auto& iota = std::get<IotaAttributes>(attributes);
  check_axes("iota", "axes", {iota.axis}, iota.type.rank());
  return iota.type;
}

Shape elementwise_shape(Op op, const Refs<TensorType>& operands) {
  Shape shape = operands[0].shape;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Shape& other = operands[i].shape;
    if (!other.empty() && other != shape) shape = broadcast_shape(info(op).name, shape, other);
  }
  return shape;
}

Shape reduction_shape(Op op, const AxisList& axes, const TensorType& operand) {
  check_axes(info(op).name, "axes", axes, operand.rank(), AxisOrder::Ascending);
  return extents_of(operand.shape, other_axes(axes, operand.rank()));
}

Shape scan_shape(Op op, const AxisList& axes, const Refs<TensorType>& operands) {
  const std::string_view op_name = info(op).name;
  const Shape& shape = operands[0].shape;
  if (axes.size() != 1) fail<ShapeError>("{}: takes one axis, not {}", op_name, axes);
  check_axes(op_name, "axes", axes, operands[0].rank());
  if (operands.size() > 1 && !assume_same_shape(op_name, shape, operands[1].shape)) {
    fail<ShapeError>("{}: shapes {} and {} differ", op_name, shape, operands[1].shape);
  }
  return shape;
}

Shape sort_shape(const SortAttributes& sort, Shape shape) {
  if (shape.empty() || !assume_less_equal("argsort", 0, sort.count) ||
      !assume_less_equal("argsort", sort.count, shape.back())) {
    fail<ShapeError>("argsort: the last axis of shape {} has no {} elements to give", shape,
                     sort.count);
  }
  shape.back() = sort.count;
  return shape;
}

void check_pairs(std::string_view what, const AxisList& lhs_axes, const AxisList& rhs_axes,
                 const Shape& lhs, const Shape& rhs) {
  if (lhs_axes.size() != rhs_axes.size()) {
    fail<ShapeError>("dot_general: the {} axes {} and {} differ in number", what, lhs_axes,
                     rhs_axes);
  }
  for (std::size_t i = 0; i < lhs_axes.size(); ++i) {
    if (!assume_equal("dot_general", lhs[lhs_axes[i]], rhs[rhs_axes[i]])) {
      fail<ShapeError>(
          "dot_general: {} axis {} of shape {} has extent {}, but axis {} of shape {} has {}", what,
          lhs_axes[i], lhs, lhs[lhs_axes[i]], rhs_axes[i], rhs, rhs[rhs_axes[i]]);
    }
  }
}

Shape contraction_shape(const DotDimensions& paired, const TensorType& lhs, const TensorType& rhs) {
  const AxisList lhs_paired = joined(paired.lhs_batch, paired.lhs_contracting);
  const AxisList rhs_paired = joined(paired.rhs_batch, paired.rhs_contracting);
  check_axes("dot_general", "the left batch and contracting axes", lhs_paired, lhs.rank());
  check_axes("dot_general", "the right batch and contracting axes", rhs_paired, rhs.rank());
  check_pairs("batch", paired.lhs_batch, paired.rhs_batch, lhs.shape, rhs.shape);
  check_pairs("contracting", paired.lhs_contracting, paired.rhs_contracting, lhs.shape, rhs.shape);
  return joined(extents_of(lhs.shape, joined(paired.lhs_batch, other_axes(lhs_paired, lhs.rank()))),
                extents_of(rhs.shape, other_axes(rhs_paired, rhs.rank())));
}

Shape check_index_shape(const CheckIndexAttributes& attributes, const TensorType& indices) {
  const Dim largest =
      indices.dtype == int32 ? std::numeric_limits<std::int32_t>::max() : attributes.extent;
  if (!assume_less_equal(attributes.op, 0, attributes.extent) ||
      !assume_less_equal(attributes.op, attributes.extent, largest)) {
    fail<ShapeError>("{}: {} indices cannot cover an extent of {}", attributes.op, indices.dtype,
                     attributes.extent);
  }
  return indices.shape;
}

Shape infer_shape(Op op, const Attributes& attributes, const Refs<TensorType>& operands) {
  switch (class_of(op)) {
    case OpClass::Source: return source_type(op, attributes).shape;
    case OpClass::Elementwise: return elementwise_shape(op, operands);
    case OpClass::Reduction:
      return reduction_shape(op, std::get<AxesAttributes>(attributes).axes, operands[0]);
    case OpClass::Scan: return scan_shape(op, std::get<AxesAttributes>(attributes).axes, operands);
    case OpClass::View: return infer_view_shape(op, attributes, operands[0].shape);
    case OpClass::Assembly: return infer_assembly_shape(op, attributes, operands);
    case OpClass::GatherScatter:
      return op == Op::Gather
                 ? infer_gather_shape(std::get<GatherAttributes>(attributes), operands)
                 : infer_scatter_shape(std::get<ScatterAttributes>(attributes), operands);
    case OpClass::Contraction:
      return contraction_shape(std::get<DotAttributes>(attributes).dimensions, operands[0],
                               operands[1]);
    case OpClass::LibraryCall:
      if (op == Op::Transfer) return operands[0].shape;
      if (op == Op::ArgSort)
        return sort_shape(std::get<SortAttributes>(attributes), operands[0].shape);
      if (op == Op::ReadSize) return {std::get<SizeAttributes>(attributes).size, 0};
      return check_index_shape(std::get<CheckIndexAttributes>(attributes), operands[0]);
    case OpClass::Identity: return operands[0].shape;
    case OpClass::Composite:
    case OpClass::Call: break;
  }
  fail<InternalError>("{}: its shape comes from its attributes", info(op).name);
}

Device infer_device(Op op, const Attributes& attributes, const Refs<TensorType>& operands) {
  if (operands.empty()) return source_type(op, attributes).device;
  if (op == Op::Transfer) return std::get<TransferAttributes>(attributes).device;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (operands[i].device != operands[0].device) [[unlikely]] {
      return primitive_device(name_of(op, attributes), op, operands);
    }
  }
  return operands[0].device;
}

TensorType composite_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  if (attributes.definition == nullptr) fail<ArgumentError>("composite: it has no definition");
  check_axes(attributes.definition->name, "axes", attributes.axes, operands[0].rank());
  TensorType type = attributes.definition->infer(attributes, operands);
  check_size(attributes.definition->name, type);
  return type;
}

}  // namespace

TensorType infer(Op op, const Attributes& attributes, const Refs<TensorType>& operands) {
  check_signature(op, attributes, operands.size());
  if (op == Op::Composite) {
    TensorType type = composite_type(std::get<CompositeAttributes>(attributes), operands);
    type.device = infer_device(op, attributes, operands);
    return type;
  }
  if (op == Op::Call) return {bool_, {0}};
  if (op == Op::Result) return std::get<ResultAttributes>(attributes).type;
  TensorType type{infer_dtype(op, attributes, operands), infer_shape(op, attributes, operands),
                  infer_device(op, attributes, operands)};
  check_size(info(op).name, type);
  return type;
}

TensorType infer(Op op, const Attributes& attributes, const Refs<Tensor>& operands) {
  Refs<TensorType> types;
  for (const Tensor& x : operands) types.push_back(type_of(x));
  return infer(op, attributes, types);
}

}  // namespace tenfold
