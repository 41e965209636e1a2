#include <algorithm>
#include <cmath>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/tensor.h"

namespace tenfold {
namespace {

constexpr std::int64_t most_elements = 1000;
constexpr std::int64_t edge_elements = 3;
constexpr std::size_t line_width = 80;
constexpr std::string_view opening = "tensor(";

/// An axis shows its first `head` and last `tail` positions.
struct ShownAxis {
  std::int64_t extent;
  std::int64_t head;
  std::int64_t tail;

  std::int64_t count() const { return head + tail; }
  bool has_gap() const { return count() < extent; }
};

/// Short axes multiply too, so once enough is shown the outer ones show only their first position.
std::vector<ShownAxis> choose_shown(const Tensor& x) {
  const bool summarise = x.size() > most_elements;
  std::vector<ShownAxis> axes(x.ndim());
  std::int64_t shown = 1;
  for (int axis = x.ndim(); axis-- > 0;) {
    const std::int64_t extent = x.size(axis);
    axes[axis] = {extent, extent, 0};
    if (summarise && extent > 2 * edge_elements)
      axes[axis] = {extent, edge_elements, edge_elements};
    if (shown > most_elements) axes[axis] = {extent, 1, 0};
    shown *= axes[axis].count();
  }
  return axes;
}

/// Steps to the next shown element. Gives the outermost axis that moved, or -1 after the last.
int advance(std::vector<std::int64_t>& counters, const std::vector<ShownAxis>& axes) {
  int axis = static_cast<int>(axes.size()) - 1;
  for (; axis >= 0 && ++counters[axis] == axes[axis].count(); --axis) counters[axis] = 0;
  return axis;
}

std::string float_text(double value, DType dtype) {
  const int digits = is_half(dtype) ? 5 : real_dtype(dtype) == float64 ? 9 : 7;
  std::string text = fmt::format("{:.{}g}", value, digits);
  if (std::isnan(value)) return "nan";
  if (text.find_first_of(".en") == std::string::npos) text += '.';
  return text;
}

std::string element_text(const Scalar& value, DType dtype) {
  if (!is_inexact(dtype)) return to_string(value);
  std::string text = float_text(value.inexact().real(), dtype);
  if (!is_complex(dtype)) return text;
  const std::string imaginary = float_text(value.inexact().imag(), dtype);
  return text + (imaginary.front() == '-' ? "" : "+") + imaginary + "j";
}

/// The shown elements alone, in order and on the CPU. The two ends of a long axis are one more axis
/// of a view, so that nothing else leaves a GPU.
Tensor shown_elements(const Tensor& x, const std::vector<ShownAxis>& axes) {
  const ArrayRef array = array_of(x, "to_string");
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const auto [extent, head, tail] = axes[axis];
    if (tail > 0) {
      shape.push_back(2);
      strides.push_back((extent - tail) * array.strides[axis]);
    }
    if (head > 1) {
      shape.push_back(head);
      strides.push_back(array.strides[axis]);
    }
  }
  Tensor shown = allocate_tensor({array.dtype, shape});
  transfer_array(x.device(), {array.data, array.dtype, shape, strides}, cpu(),
                 TensorImpl::of(shown).data);
  return shown;
}

/// The text of each element of a contiguous tensor, all of one width.
std::vector<std::string> element_texts(const Tensor& shown) {
  const DefaultFloatMode mode;
  const DType dtype = shown.dtype();
  std::vector<std::string> texts(shown.size());
  const std::byte* element = TensorImpl::of(shown).data;
  std::size_t width = 0;
  for (std::string& text : texts) {
    text = element_text(load_scalar(element, dtype), dtype);
    width = std::max(width, text.size());
    element += itemsize(dtype);
  }
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

/// Adds what goes between two neighbours along `axis`, the second of which is `width` wide.
void separate(std::string& text, int axis, int rank, std::size_t width) {
  text += ',';
  const std::size_t column = text.size() - (text.rfind('\n') + 1);
  if (axis == rank - 1 && column + width + 2 <= line_width) {
    text += ' ';
    return;
  }
  text.append(axis >= rank - 2 ? 1 : 2, '\n');
  text.append(opening.size() + axis + 1, ' ');
}

std::string bracketed(const Tensor& x, const std::vector<ShownAxis>& axes) {
  const int rank = x.ndim();
  std::string text = std::string(opening).append(rank, '[');
  std::vector<std::int64_t> counters(rank);
  for (const std::string& element : element_texts(shown_elements(x, axes))) {
    text += element;
    const int moved = advance(counters, axes);
    for (int axis = rank - 1; axis > moved; --axis) {
      text += axes[axis].has_gap() && axes[axis].tail == 0 ? ", ...]" : "]";
    }
    if (moved < 0) break;
    if (axes[moved].has_gap() && counters[moved] == axes[moved].head) {
      separate(text, moved, rank, 3);
      text += "...";
    }
    separate(text, moved, rank, element.size());
    text.append(rank - 1 - moved, '[');
  }
  return text;
}

}  // namespace

std::string to_string(const Tensor& x) {
  if (const TensorImpl& impl = TensorImpl::of(x);
      impl.traced.stands == Stands::Differentiated && impl.inner.defined()) {
    return to_string(impl.inner);
  }
  std::string ending = fmt::format(", dtype={}", x.dtype());
  if (!x.device().is_cpu()) ending += fmt::format(", device={}", x.device());
  ending += is_taped(x) ? ", requires_grad=True)" : ")";
  if (x.is_traced()) return fmt::format("{}traced, shape={}{}", opening, x.shape(), ending);
  if (x.size() == 0) return fmt::format("{}[], shape={}{}", opening, x.shape(), ending);
  if (kind(x.dtype()) == DTypeKind::Registered) {
    return fmt::format("{}..., shape={}{}", opening, x.shape(), ending);
  }
  const std::vector<ShownAxis> axes = choose_shown(x);
  std::string text = bracketed(x, axes);
  if (std::ranges::any_of(axes, &ShownAxis::has_gap)) text += fmt::format(", shape={}", x.shape());
  return text + ending;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return stream << to_string(x); }

}  // namespace tenfold
