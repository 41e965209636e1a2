#include "tenfold/array_view.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/layout.h"

namespace tenfold {

std::int64_t ArrayLayout::size() const { return element_count(shape()).value(); }

std::int64_t ArrayLayout::size(int axis) const {
  return shape()[resolve_axis("size", axis, ndim())].value();
}

std::int64_t ArrayLayout::stride(int axis) const {
  return strides()[resolve_axis("stride", axis, ndim())];
}

bool ArrayLayout::is_contiguous() const { return tenfold::is_contiguous(shape(), strides()); }

std::size_t ArrayLayout::contiguous_size() const {
  if (!is_contiguous()) {
    fail<ArgumentError>(
        "span: a kernel's operand of shape {} with strides {} is not contiguous; set `contiguous` "
        "in the op's definition, or follow the strides",
        shape(), strides());
  }
  return static_cast<std::size_t>(size());
}

void ArrayLayout::throw_bad_index(std::span<const std::int64_t> index) const {
  fail<IndexError>("a kernel's index {} is out of range for shape {}", list_to_string(index),
                   shape());
}

}  // namespace tenfold
