#include "runtime/src/ops/selection.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

/// Reads the items of an index from left to right.
class IndexReader {
 public:
  IndexReader(std::string_view op, const Shape& array, MaskUse mask_use)
      : op_(op), array_(array), mask_use_(mask_use), selection_{whole_region(array)} {}

  Selection read(std::span<const Index> index) && {
    count_axes(index);
    for (const Index& item : index) {
      std::visit([&](const auto& held) { read_item(held); }, item.item());
    }
    while (axis_ < std::ssize(array_)) read_item(Slice{});
    if (runs_ > 1) selection_.batch_at = result_batch_at_ = 0;
    const Dim* const split = result_.begin() + result_batch_at_;
    selection_.shape = joined(Shape(std::as_const(result_).begin(), split), selection_.batch);
    selection_.shape.append(split, std::as_const(result_).end());
    check_size(op_, {bool_, selection_.shape});
    check_positions();
    return std::move(selection_);
  }

 private:
  void count_axes(std::span<const Index> index) {
    std::int64_t used = 0;
    int ellipses = 0;
    for (const Index& item : index) {
      if (const auto* const tensor = std::get_if<Tensor>(&item.item())) {
        used += tensor->dtype() == bool_ ? tensor->ndim() : 1;
      } else if (std::holds_alternative<Ellipsis>(item.item())) {
        ++ellipses;
      } else if (!std::holds_alternative<NewAxis>(item.item())) {
        ++used;
      }
    }
    if (ellipses > 1) fail<IndexError>("{}: an index can hold only one ellipsis", op_);
    if (used > std::ssize(array_)) {
      fail<IndexError>("{}: too many indices: {} axes are indexed, but shape {} has {}", op_, used,
                       array_, array_.size());
    }
    unnamed_axes_ = static_cast<int>(std::ssize(array_) - used);
  }

  void read_item(const Slice& slice) {
    restrict_region(selection_.region, axis_, resolve_slice(op_, slice, array_[axis_]));
    result_.push_back(selection_.region.shape[axis_]);
    selection_.sliced_axes.push_back(axis_++);
    in_run_ = false;
  }

  void read_item(NewAxis /*unused*/) {
    result_.push_back(1);
    in_run_ = false;
  }

  void read_item(Ellipsis /*unused*/) {
    for (int i = 0; i < unnamed_axes_; ++i) read_item(Slice{});
    in_run_ = false;
  }

  void read_item(std::int64_t position) {
    const Dim extent = array_[axis_];
    const bool is_dim =
        position > -(std::int64_t{1} << 62) && position < std::numeric_limits<std::int64_t>::max();
    if (!is_dim || !assume_less_equal(op_, position < 0 ? -position : position + 1, extent)) {
      fail<IndexError>("{}: index {} is out of range for axis {} of extent {}", op_, position,
                       axis_, extent);
    }
    restrict_region(selection_.region, axis_++, {position < 0 ? extent + position : position, 1});
    join_run();
  }

  void read_item(const Tensor& tensor) {
    join_run();
    if (tensor.dtype() == bool_) {
      read_mask(tensor);
    } else if (kind(tensor.dtype()) == DTypeKind::Integer) {
      unchecked_.push_back(static_cast<int>(selection_.positions.size()));
      add_positions(tensor);
    } else {
      fail<IndexError>("{}: a tensor used as an index must hold integers or bools, not {}", op_,
                       tensor.dtype());
    }
  }

  void read_mask(const Tensor& mask) {
    const AxisList axes = axis_range(axis_, axis_ + mask.ndim());
    if (!assume_same_shape(op_, mask.shape(), extents_of(array_, axes))) {
      fail<IndexError>("{}: a mask of shape {} does not match axes {} of shape {}", op_,
                       mask.shape(), axes, array_);
    }
    if (mask_use_ == MaskUse::Keep) {
      selection_.mask = mask;
      selection_.masked_axes = axes;
      selection_.sliced_axes.append(axes.begin(), axes.end());
      axis_ += mask.ndim();
      widen_batch({1});
    } else if (mask.is_traced()) {
      fail<IndexError>(
          "{}: the mask is traced, so the number of elements that it selects is not known; use "
          "nonzero(mask) as the index, where(), or at(mask).set(value) with no other tensor in the "
          "index",
          op_);
    } else if (mask.ndim() == 0) {
      widen_batch({mask.item<bool>() ? 1 : 0});
    } else {
      for (const Tensor& positions : true_positions(mask)) add_positions(positions);
    }
  }

  void add_positions(const Tensor& positions) {
    widen_batch(positions.shape());
    selection_.positions.push_back(positions);
    selection_.indexed_axes.push_back(axis_++);
  }

  void widen_batch(const Shape& shape) {
    try {
      selection_.batch = broadcast_shape(op_, selection_.batch, shape);
    } catch (const ShapeError&) {
      fail<IndexError>("{}: index tensors of shapes {} and {} do not broadcast together", op_,
                       selection_.batch, shape);
    }
  }

  /// Tensors and integers that follow one another form a run. The batch takes the place of the run,
  /// if there is only one.
  void join_run() {
    if (std::exchange(in_run_, true)) return;
    ++runs_;
    selection_.batch_at = static_cast<int>(selection_.sliced_axes.size());
    result_batch_at_ = static_cast<int>(result_.size());
  }

  /// As in NumPy, indexes that broadcast to nothing are never used, and so never out of range.
  void check_positions() {
    if (is_empty(selection_.batch)) return;
    for (const int i : unchecked_) {
      const int axis = selection_.indexed_axes[i];
      Tensor& positions = selection_.positions[i];
      // This is 0 if a symbolic extent that they are repeated along turns out to be.
      Dim used = 1;
      const Shape& batch = selection_.batch;
      const auto lead = static_cast<int>(batch.size()) - positions.ndim();
      for (int k = 0; k < std::ssize(batch); ++k) {
        if (k < lead || surely_at_most(positions.shape()[k - lead], 1))
          used = minimum(used, batch[k]);
      }
      positions = checked_positions(op_, used == 1 ? positions : multiply(positions, used),
                                    maximum(array_[axis], 1 - used), axis);
    }
  }

  std::string_view op_;
  const Shape& array_;
  MaskUse mask_use_;
  Selection selection_;
  int axis_ = 0;
  int unnamed_axes_ = 0;
  int runs_ = 0;
  bool in_run_ = false;
  /// The result's shape without the batch.
  Shape result_;
  int result_batch_at_ = 0;
  InlineVector<int> unchecked_;
};

}  // namespace

std::vector<Tensor> true_positions(const Tensor& mask) {
  const InterpreterScope eager(nullptr);
  const Tensor dense = contiguous(on_device(mask, cpu()));
  const std::span<const std::byte> flags(TensorImpl::of(dense).data, dense.size());
  const std::int64_t count = std::ssize(flags) - std::ranges::count(flags, std::byte{0});
  std::vector<Tensor> positions;
  InlineVector<std::int64_t*> columns;
  for (int axis = 0; axis < mask.ndim(); ++axis) {
    positions.push_back(allocate_tensor({int64, {count}}));
    columns.push_back(reinterpret_cast<std::int64_t*>(TensorImpl::of(positions.back()).data));
  }
  const Shape& shape = mask.shape();
  auto here = InlineVector<std::int64_t>::filled(shape.size(), 0);
  // Writing each position, and moving on only if it is true, leaves no branch to mispredict.
  for (std::int64_t i = 0, found = 0; found < count; ++i) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) columns[axis][found] = here[axis];
    found += flags[i] != std::byte{0} ? 1 : 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++here[axis] < shape[axis].bits()) break;
      here[axis] = 0;
    }
  }
  return positions;
}

Device indexing_device(std::string_view op, const Tensor& x, std::span<const Index> index,
                       const Operand& value) {
  Placement placement(op);
  placement.include(x);
  for (const Index& item : index) {
    const auto* const tensor = std::get_if<Tensor>(&item.item());
    if (tensor != nullptr) placement.include_index(type_of(*tensor));
  }
  placement.include(value);
  return placement.device();
}

Selection select(std::string_view op, const Shape& array, std::span<const Index> index,
                 MaskUse mask_use) {
  return IndexReader(op, array, mask_use).read(index);
}

Tensor checked_positions(std::string_view op, const Tensor& indices, Dim extent, int axis) {
  if (!surely_less(0, extent) &&
      !assume_less_equal(op, minimum(element_count(indices.shape()), 1), extent)) {
    fail<IndexError>("{}: any index is out of range for axis {}, which is empty", op, axis);
  }
  const bool is_short =
      is_less_equal(extent, std::numeric_limits<std::int32_t>::max()) == Truth::Yes;
  const Tensor wide = as_indices(indices);
  return bind(Op::CheckIndex, CheckIndexAttributes{extent, axis, op},
              {*Converted(op, wide, is_short ? wide.dtype() : int64)});
}

}  // namespace tenfold
