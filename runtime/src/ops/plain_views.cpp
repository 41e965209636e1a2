#include "runtime/src/ops/plain_views.h"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <optional>
#include <variant>

#include "runtime/src/core/small_tensors.h"

namespace tenfold {
namespace {

/// Takes the items of an index in turn.
class ViewMaker {
 public:
  explicit ViewMaker(const TensorImpl& from) : from_(from) {}

  std::size_t axes_left() const { return from_.type.shape.size() - axis_; }

  bool take(std::int64_t position) {
    if (axes_left() == 0 || position < -extent() || position >= extent()) return false;
    offset_ += (position < 0 ? position + extent() : position) * from_.strides[axis_];
    ++axis_;
    return true;
  }

  bool take(const Slice& range) {
    constexpr std::int64_t longest_step = 1 << 20;
    const std::int64_t step = range.step;
    if (axes_left() == 0 || step == 0 || step > longest_step || step < -longest_step ||
        (range.start && !range.start->is_static()) || (range.stop && !range.stop->is_static())) {
      return false;
    }
    const std::int64_t least = step > 0 ? 0 : -1;
    const std::int64_t most = least + extent();
    const auto resolved = [&](const std::optional<Dim>& bound, bool is_low) {
      if (!bound) return is_low ? least : most;
      return std::clamp(bound->bits() + (bound->bits() < 0 ? extent() : 0), least, most);
    };
    const std::int64_t start = resolved(range.start, step > 0);
    const std::int64_t stop = resolved(range.stop, step < 0);
    const std::int64_t span = step > 0 ? stop - start : start - stop;
    if (span <= 0) return false;
    const std::int64_t length = step == 1 ? span : (span - 1) / std::abs(step) + 1;
    const std::int64_t stride = from_.strides[axis_++];
    offset_ += start * stride;
    return add_axis(length, length == 1 ? stride : step * stride);
  }

  bool take_whole(std::size_t count) {
    for (; count > 0; --count, ++axis_) {
      if (extent() == 0 || !add_axis(extent(), from_.strides[axis_])) return false;
    }
    return true;
  }

  bool add_axis(std::int64_t length, std::int64_t stride) {
    if (!view_.defined()) view_ = start_view(from_);
    TensorImpl& view = TensorImpl::of(view_);
    view.type.shape.push_back(length);
    view.strides.push_back(stride);
    return view.type.rank() <= max_rank;
  }

  Tensor finish(const Tensor& x) && {
    if (!view_.defined()) return element_of(x, offset_);
    TensorImpl::of(view_).data += offset_ * static_cast<std::int64_t>(itemsize(from_.type.dtype));
    return std::move(view_);
  }

 private:
  std::int64_t extent() const { return from_.type.shape[axis_].bits(); }

  const TensorImpl& from_;
  std::size_t axis_ = 0;
  std::int64_t offset_ = 0;
  Tensor view_;
};

bool takes_axis(const Index& index) { return !std::holds_alternative<NewAxis>(index.item()); }

}  // namespace

/// A copy costs less than a view, and leaves the buffer free to be reused. Borrowed memory may
/// change, and so is viewed.
Tensor element_of(const Tensor& x, std::int64_t offset) {
  const TensorImpl& from = TensorImpl::of(x);
  const DType dtype = from.type.dtype;
  const std::size_t item = itemsize(dtype);
  if (!from.type.device.is_cpu() || item > itemsize(complex128) ||
      (from.size_class == 0 && from.storage.is_borrowed())) {
    return make_view(x, {}, {.offset = offset});
  }
  TensorImpl* const element = take_small_tensor(thread_state, 1);
  element->type.dtype = dtype;
  element->type.shape.clear();
  element->strides.clear();
  element->small_count = 1;
  const std::byte* const source = from.data + offset * static_cast<std::int64_t>(item);
  item == 8 ? std::memcpy(element->data, source, 8) : std::memcpy(element->data, source, item);
  return TensorImpl::adopt(element);
}

Tensor view_if_plain(const Tensor& x, std::span<const Index> index) {
  const TensorImpl& from = TensorImpl::of(x);
  if (!is_plain(from)) return {};
  ViewMaker maker(from);
  bool had_ellipsis = false;
  for (std::size_t i = 0; i < index.size(); ++i) {
    const Index::Item& item = index[i].item();
    bool is_taken = false;
    if (const auto* const position = std::get_if<std::int64_t>(&item)) {
      is_taken = maker.take(*position);
    } else if (const auto* const range = std::get_if<Slice>(&item)) {
      is_taken = maker.take(*range);
    } else if (std::holds_alternative<NewAxis>(item)) {
      is_taken = maker.add_axis(1, 0);
    } else if (std::holds_alternative<Ellipsis>(item) && !std::exchange(had_ellipsis, true)) {
      const auto later =
          static_cast<std::size_t>(std::ranges::count_if(index.subspan(i + 1), takes_axis));
      is_taken = later <= maker.axes_left() && maker.take_whole(maker.axes_left() - later);
    }
    if (!is_taken) return {};
  }
  return maker.take_whole(maker.axes_left()) ? std::move(maker).finish(x) : Tensor();
}

Tensor permuted_if_plain(const Tensor& x, const AxisList& axes) {
  const TensorImpl& from = TensorImpl::of(x);
  const std::size_t rank = from.type.shape.size();
  if (!is_plain(from) || axes.size() != rank || std::ranges::is_sorted(axes)) return {};
  Tensor permuted = start_view(from);
  TensorImpl& view = TensorImpl::of(permuted);
  std::bitset<max_rank> taken;
  for (const int listed : axes) {
    const auto axis = static_cast<std::size_t>(listed);
    if (axis >= rank || taken[axis]) return {};
    taken[axis] = true;
    view.type.shape.push_back(from.type.shape[axis]);
    view.strides.push_back(from.strides[axis]);
  }
  return permuted;
}

Tensor reshaped_if_plain(const Tensor& x, const Shape& shape) {
  const TensorImpl& from = TensorImpl::of(x);
  if (!is_plain(from) || shape.size() > max_rank || shape == from.type.shape) return {};
  std::int64_t count = 1;
  for (std::size_t axis = from.strides.size(); axis-- > 0;) {
    const std::int64_t extent = from.type.shape[axis].bits();
    if (extent != 1 && from.strides[axis] != count) return {};
    count *= extent;
  }
  Tensor reshaped = start_view(from);
  TensorImpl& view = TensorImpl::of(reshaped);
  view.type.shape = shape;
  view.strides.resize(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    view.strides[axis] = stride;
    if (!shape[axis].is_static() || shape[axis].bits() < 1 ||
        __builtin_mul_overflow(stride, shape[axis].bits(), &stride)) {
      return {};
    }
  }
  if (stride != count) return {};
  return reshaped;
}

}  // namespace tenfold
