#include "autodiff/src/batching/batching_rules.h"

#include <algorithm>
#include <utility>

#include "autodiff/src/batching/batch_axis.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

/// The same axes of a tensor that has gained an axis 0.
AxisList shifted(AxisList axes) {
  for (int& axis : axes) ++axis;
  return axes;
}

/// Those, after axis 0 itself.
AxisList with_batch_axis(const AxisList& axes) { return joined({0}, shifted(axes)); }

/// Gives a batch's items `rank` axes, as broadcasting would.
Tensor with_item_rank(const Tensor& batch, int rank) {
  return expand_dims(batch, axis_range(1, 2 + rank - batch.ndim()));
}

class Batcher {
 public:
  Batcher(const Refs<Tensor>& operands, const Mask& batched, Dim size)
      : operands_(operands), batched_(batched), size_(size) {}

  Tensor elementwise(Op op, const Attributes& attributes) const {
    return tenfold::bind(op, attributes, aligned());
  }

  /// The first operand of a composite gives its axes their meaning, and the others broadcast.
  Tensor composite(CompositeAttributes attributes) const {
    Tensors operands = aligned();
    if (!batched_[0]) operands[0] = with_item_rank(whole(0), item_rank());
    attributes.axes = shifted(attributes.axes);
    return tenfold::bind(Op::Composite, attributes, operands);
  }

  Tensor view(Op op, const Attributes& attributes) const {
    return tenfold::bind(op, view_attributes(op, attributes), {operands_[0]});
  }

  Tensor pad(const PadAttributes& item) const {
    const PadAttributes widths{joined({0}, item.low), joined({0}, item.high),
                               joined({0}, item.interior)};
    if (!batched_[1]) return bind(Op::Pad, widths, {operands_[0], operands_[1]});
    // The primitive takes one fill value, so each item's own is selected afterwards.
    const Tensor x = whole(0);
    const Tensor inside = broadcast_to(scalar(true, bool_, x.device()),
                                       Shape(x.shape().begin() + 1, x.shape().end()));
    return where(bind(Op::Pad, item, {inside, make_scalar(false, bool_)}),
                 bind(Op::Pad, widths, {x, make_scalar(false, x.dtype())}),
                 with_item_rank(operands_[1], x.ndim() - 1));
  }

  /// For Concat and the scans, whose operands do not broadcast.
  Tensor along_axis(Op op, const AxesAttributes& item) const {
    Tensors parts;
    parts.reserve(operands_.size());
    for (std::size_t i = 0; i < operands_.size(); ++i) parts.push_back(whole(i));
    return tenfold::bind(op, AxesAttributes{shifted(item.axes)}, parts);
  }

  Tensor gather(GatherAttributes attributes) const {
    GatherDimensions& numbers = attributes.dimensions;
    numbers.offset_dims = shifted(numbers.offset_dims);
    if (batched_[0]) {
      numbers.collapsed_slice_dims = shifted(numbers.collapsed_slice_dims);
      numbers.start_index_map = shifted(numbers.start_index_map);
      numbers.operand_batching_dims = shifted(numbers.operand_batching_dims);
      attributes.slice_sizes =
          joined({batched_[1] && size_ != 0 ? 1 : size_}, attributes.slice_sizes);
    }
    if (batched_[1]) {
      numbers.start_indices_batching_dims = shifted(numbers.start_indices_batching_dims);
      ++numbers.index_vector_dim;
    }
    if (!batched_[1]) {
      numbers.offset_dims = joined({0}, numbers.offset_dims);
    } else if (batched_[0]) {
      numbers.operand_batching_dims = joined({0}, numbers.operand_batching_dims);
      numbers.start_indices_batching_dims = joined({0}, numbers.start_indices_batching_dims);
    }
    return bind(Op::Gather, attributes, operands_);
  }

  Tensor scatter(ScatterAttributes attributes) const {
    ScatterDimensions& numbers = attributes.dimensions;
    numbers.inserted_window_dims = shifted(numbers.inserted_window_dims);
    numbers.scatter_dims_to_operand_dims = shifted(numbers.scatter_dims_to_operand_dims);
    if (batched_[1]) {
      numbers.update_window_dims = shifted(numbers.update_window_dims);
      numbers.input_batching_dims = with_batch_axis(numbers.input_batching_dims);
      numbers.scatter_indices_batching_dims =
          with_batch_axis(numbers.scatter_indices_batching_dims);
      ++numbers.index_vector_dim;
    } else {
      numbers.update_window_dims = with_batch_axis(numbers.update_window_dims);
      numbers.input_batching_dims = shifted(numbers.input_batching_dims);
    }
    return bind(Op::Scatter, attributes, {whole(0), operands_[1], whole(2)});
  }

  /// If one operand alone is batched, its items become rows of one larger product.
  Tensor contraction(DotAttributes attributes) const {
    auto& [lhs_contracting, rhs_contracting, lhs_batch, rhs_batch] = attributes.dimensions;
    const bool both = batched_[0] && batched_[1];
    if (batched_[0]) {
      lhs_contracting = shifted(lhs_contracting);
      lhs_batch = both ? with_batch_axis(lhs_batch) : shifted(lhs_batch);
    }
    if (batched_[1]) {
      rhs_contracting = shifted(rhs_contracting);
      rhs_batch = both ? with_batch_axis(rhs_batch) : shifted(rhs_batch);
    }
    if (both) return bind(Op::DotGeneral, attributes, operands_);
    const auto batches = static_cast<int>(lhs_batch.size());
    const int paired = batches + static_cast<int>(lhs_contracting.size());
    if (batched_[0]) return moveaxis(bind(Op::DotGeneral, attributes, operands_), batches, 0);
    if (operands_[1].ndim() > paired + 1) {
      return moveaxis(bind(Op::DotGeneral, attributes, operands_),
                      batches + operands_[0].ndim() - paired, 0);
    }
    // A matrix times a batch of vectors comes out with the items first if the sides are swapped.
    std::swap(lhs_contracting, rhs_contracting);
    std::swap(lhs_batch, rhs_batch);
    std::swap(attributes.conjugate_lhs, attributes.conjugate_rhs);
    return moveaxis(bind(Op::DotGeneral, attributes, {operands_[1], operands_[0]}), batches, 0);
  }

 private:
  /// An operand with the batch axis, whether or not it had it. A number on the CPU no longer mixes
  /// with other devices once it is repeated.
  Tensor whole(std::size_t i) const {
    if (batched_[i]) return operands_[i];
    Tensor item = operands_[i];
    for (const Tensor& other : operands_) {
      if (!other.device().is_cpu()) item = on_device(item, other.device());
    }
    return repeat_for_batch(item, {size_, cpu()});
  }

  int item_rank() const {
    int rank = 0;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      rank = std::max(rank, operands_[i].ndim() - (batched_[i] ? 1 : 0));
    }
    return rank;
  }

  /// The operands, such that broadcasting lines up the axes of their items.
  Tensors aligned() const {
    const int rank = item_rank();
    Tensors operands;
    operands.reserve(operands_.size());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      operands.push_back(batched_[i] ? with_item_rank(operands_[i], rank) : operands_[i]);
    }
    return operands;
  }

  Attributes view_attributes(Op op, const Attributes& attributes) const {
    if (const auto* const item = std::get_if<AxesAttributes>(&attributes)) {
      return AxesAttributes{with_batch_axis(item->axes)};
    }
    if (const auto* const item = std::get_if<ShapeAttributes>(&attributes)) {
      return ShapeAttributes{joined({size_}, item->shape)};
    }
    if (const auto* const item = std::get_if<BroadcastAttributes>(&attributes)) {
      return BroadcastAttributes{joined({size_}, item->shape), with_batch_axis(item->axes)};
    }
    ensure(op == Op::Slice, "every view has a batching rule");
    const auto& item = std::get<SliceAttributes>(attributes);
    return SliceAttributes{joined({0}, item.starts), joined({1}, item.steps),
                           joined({size_}, item.shape)};
  }

  const Refs<Tensor>& operands_;
  const Mask& batched_;
  Dim size_;
};

}  // namespace

Tensor apply_to_batch(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                      const Mask& batched, Dim size) {
  const Batcher batcher(operands, batched, size);
  switch (class_of(op)) {
    case OpClass::Elementwise:
    case OpClass::Identity: return batcher.elementwise(op, attributes);
    case OpClass::LibraryCall:
      if (op == Op::ReadSize) {
        fail<UnsupportedError>(
            "vmap: a size that depends on data, as those of dynamic_truncate, nonzero and unique "
            "do, is mapped, but all items must have one shape; truncate to one size outside the "
            "vmap, such as the largest, or mask each item with "
            "where(arange(n) < size, x, 0)");
      }
      ensure(op == Op::CheckIndex || op == Op::Transfer || op == Op::ArgSort,
             "every library call has a batching rule");
      return batcher.elementwise(op, attributes);
    case OpClass::Reduction:
      return bind(op, AxesAttributes{shifted(std::get<AxesAttributes>(attributes).axes)}, operands);
    case OpClass::Scan: return batcher.along_axis(op, std::get<AxesAttributes>(attributes));
    case OpClass::View: return batcher.view(op, attributes);
    case OpClass::Assembly:
      return op == Op::Pad ? batcher.pad(std::get<PadAttributes>(attributes))
                           : batcher.along_axis(op, std::get<AxesAttributes>(attributes));
    case OpClass::GatherScatter:
      return op == Op::Gather ? batcher.gather(std::get<GatherAttributes>(attributes))
                              : batcher.scatter(std::get<ScatterAttributes>(attributes));
    case OpClass::Contraction: return batcher.contraction(std::get<DotAttributes>(attributes));
    case OpClass::Composite: return batcher.composite(std::get<CompositeAttributes>(attributes));
    case OpClass::Source:
    case OpClass::Call: break;
  }
  fail<InternalError>("internal error, please report it: {} was given a batch", info(op).name);
}

}  // namespace tenfold
