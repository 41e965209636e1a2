#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "tenfold/dtype.h"
#include "tenfold/shape.h"

namespace tenfold {

/// How the elements of a kernel's operand or result lie in memory. It owns nothing, and is valid
/// until the kernel returns.
class ArrayLayout {
 public:
  DType dtype() const { return dtype_; }
  /// Every extent is an integer.
  const Shape& shape() const { return *shape_; }
  const Strides& strides() const { return *strides_; }
  int ndim() const { return static_cast<int>(shape_->size()); }
  /// The number of elements.
  std::int64_t size() const;
  /// These take an axis that may be negative, and throw ShapeError if it is out of range.
  std::int64_t size(int axis) const;
  std::int64_t stride(int axis) const;
  /// True if the elements are dense and in row-major order.
  bool is_contiguous() const;

 protected:
  /// Throws ArgumentError unless the array is contiguous.
  std::size_t contiguous_size() const;

  std::int64_t checked_offset(std::span<const std::int64_t> index) const {
    if (index.size() != shape_->size()) throw_bad_index(index);
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      if (index[axis] < 0 || index[axis] >= (*shape_)[axis].bits()) throw_bad_index(index);
      offset += index[axis] * (*strides_)[axis];
    }
    return offset;
  }

  void* address() const { return data_; }

 private:
  friend class BufferContext;

  ArrayLayout(void* data, DType dtype, const Shape& shape, const Strides& strides)
      : data_(data), dtype_(dtype), shape_(&shape), strides_(&strides) {}

  [[noreturn]] void throw_bad_index(std::span<const std::int64_t> index) const;

  void* data_;
  DType dtype_;
  const Shape* shape_;
  const Strides* strides_;
};

/// The elements of an operand, as a const `T`, or of a result. `T` may be void, which leaves only
/// the layout and `data`.
template <class T>
class ArrayView : public ArrayLayout {
 public:
  /// The first element, from which `strides` count.
  T* data() const { return static_cast<T*>(address()); }

  /// All the elements. Throws ArgumentError unless they are contiguous.
  auto span() const { return std::span<T>(data(), contiguous_size()); }

  /// One element, by an index from 0 for each axis. Any other index is an IndexError.
  template <std::integral... Indexes>
  std::add_lvalue_reference_t<T> operator()(Indexes... indexes) const {
    const std::int64_t index[] = {static_cast<std::int64_t>(indexes)..., 0};
    return data()[checked_offset({index, sizeof...(Indexes)})];
  }

 private:
  friend class BufferContext;

  explicit ArrayView(const ArrayLayout& layout) : ArrayLayout(layout) {}
};

}  // namespace tenfold
