#include <algorithm>
#include <numeric>
#include <string_view>

#include "extensions/errors.h"
#include "extensions/fft/transform.h"
#include "tenfold/elementwise.h"
#include "tenfold/fft.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold::fft {
namespace {

using extensions::fail;

/// One of the public transforms.
struct Function {
  std::string_view name;
  Kind kind;
  bool is_forward;
};

/// The axes, counted from 0, in the order given.
AxisList checked_axes(std::string_view function, const Tensor& x, AxisList axes) {
  for (auto* axis = axes.begin(); axis != axes.end(); ++axis) {
    if (*axis < -x.ndim() || *axis >= x.ndim()) {
      fail<ShapeError>("{}: axis {} is out of range for shape {}", function, *axis,
                       to_string(x.shape()));
    }
    if (*axis < 0) *axis += x.ndim();
    if (std::find(axes.begin(), axis, *axis) != axis) {
      fail<ShapeError>("{}: axis {} is given twice", function, *axis);
    }
  }
  return axes;
}

AxisList last_axes(std::size_t count) {
  AxisList axes = AxisList::filled(count, 0);
  std::iota(axes.begin(), axes.end(), -static_cast<int>(count));
  return axes;
}

Tensor converted(const Function& function, const Tensor& x) {
  if (function.kind == Kind::FromReal && is_complex(x.dtype())) {
    fail<DTypeError>(
        "{}: the operand is {}, but must be real; take its real part, or use a "
        "complex transform",
        function.name, name(x.dtype()));
  }
  const DType least = function.kind == Kind::FromReal ? float32 : complex64;
  return astype(x, result_type(is_inexact(x.dtype()) ? x.dtype() : float64, least));
}

/// `x`, cut or padded with zeros at the end of an axis.
Tensor resized(const Tensor& x, int axis, Dim extent) {
  const Dim old = x.shape()[axis];
  if (is_equal(old, extent) == Truth::Yes) return x;
  if (is_less_equal(extent, old) == Truth::Yes) {
    std::vector<Slice> slices(axis + 1);
    slices[axis].stop = extent;
    return slice(x, slices);
  }
  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths[axis].high = extent - old;
  return pad(x, widths);
}

void check_length(std::string_view function, Dim length) {
  if (is_less_equal(1, length) == Truth::No) {
    fail<ShapeError>("{}: the length of a transform is {}, but must be at least 1", function,
                     to_string(length));
  }
}

Divisor divisor_of(Norm norm, bool is_forward) {
  if (norm == Norm::Ortho) return Divisor::RootOfCount;
  return (norm == Norm::Forward) == is_forward ? Divisor::Count : Divisor::One;
}

/// `lengths` has one for each axis, or none.
Tensor apply(const Function& function, const Tensor& operand, const AxisList& given_axes,
             std::span<const Dim> lengths, Norm norm) {
  const AxisList axes = checked_axes(function.name, operand, given_axes);
  Tensor x = converted(function, operand);
  if (axes.empty()) {
    if (function.kind == Kind::Complex) return x;
    fail<ShapeError>("{}: it needs at least one axis", function.name);
  }
  const int last = axes.back();
  Dim length;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim extent = x.shape()[axes[i]];
    const bool is_halved = function.kind == Kind::ToReal && axes[i] == last;
    length = !lengths.empty() ? lengths[i] : is_halved ? (extent - 1) * 2 : extent;
    check_length(function.name, length);
    x = resized(x, axes[i], is_halved ? length / 2 + 1 : length);
  }

  // A real axis has to be the last, and cuFFT is quick only if all of them are at the end.
  const int rank = x.ndim();
  const AxisList ends = last_axes(axes.size());
  const bool moves = (function.kind != Kind::Complex && last != rank - 1) ||
                     (x.device().is_cuda() && std::ranges::min(axes) != rank + ends.front());
  std::vector<int> from_end(ends.begin(), ends.end());
  if (!moves) {
    std::ranges::transform(axes, from_end.begin(), [&](int axis) { return axis - rank; });
    std::ranges::sort(from_end);
  }
  const Transform transform(function.kind, std::move(from_end), function.is_forward,
                            divisor_of(norm, function.is_forward));
  if (!moves) return transform(x, length);
  return moveaxis(transform(moveaxis(x, axes, ends), length), ends, axes);
}

Tensor apply(const Function& function, const Tensor& x, const Options& options) {
  const auto lengths = options.n ? std::span(&*options.n, 1) : std::span<const Dim>();
  return apply(function, x, {options.axis}, lengths, options.norm);
}

Tensor apply(const Function& function, const Tensor& x, const AxesOptions& options) {
  const AxisList axes = checked_axes(
      function.name, x,
      options.axes ? *options.axes : last_axes(options.s ? options.s->size() : x.shape().size()));
  Shape lengths = options.s.value_or(Shape{});
  if (options.s && lengths.size() != axes.size()) {
    fail<ShapeError>("{}: there are {} lengths for {} axes", function.name, lengths.size(),
                     axes.size());
  }
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] == Dim(-1)) lengths[i] = x.shape()[axes[i]];
  }
  return apply(function, x, axes, {lengths.data(), lengths.size()}, options.norm);
}

/// `cycles` over the duration of `n` samples.
Tensor frequencies(std::string_view function, Dim n, const FrequencyOptions& options,
                   Tensor (*cycles)(Dim, Device)) {
  check_length(function, n);
  if (kind(options.dtype) != DTypeKind::Float) {
    fail<DTypeError>("{}: the dtype is {}, but must be a real floating one", function,
                     name(options.dtype));
  }
  if (options.d == 0) fail<ArgumentError>("{}: the distance between samples is 0", function);
  return astype(cycles(n, options.device) / multiply(size_value(n), options.d), options.dtype);
}

Tensor shifted(std::string_view function, Tensor x, const Axes& axes, int direction) {
  for (const int axis :
       checked_axes(function, x, axes.is_all() ? last_axes(x.ndim()) : axes.list())) {
    x = roll(x, x.shape()[axis] / 2 * direction, axis);
  }
  return x;
}

}  // namespace

Tensor fft(const Tensor& x, const Options& options) {
  return apply({"fft", Kind::Complex, true}, x, options);
}

Tensor ifft(const Tensor& x, const Options& options) {
  return apply({"ifft", Kind::Complex, false}, x, options);
}

Tensor rfft(const Tensor& x, const Options& options) {
  return apply({"rfft", Kind::FromReal, true}, x, options);
}

Tensor irfft(const Tensor& x, const Options& options) {
  return apply({"irfft", Kind::ToReal, false}, x, options);
}

Tensor hfft(const Tensor& x, const Options& options) {
  return apply({"hfft", Kind::ToReal, true}, x, options);
}

Tensor ihfft(const Tensor& x, const Options& options) {
  return apply({"ihfft", Kind::FromReal, false}, x, options);
}

Tensor fftn(const Tensor& x, const AxesOptions& options) {
  return apply({"fftn", Kind::Complex, true}, x, options);
}

Tensor ifftn(const Tensor& x, const AxesOptions& options) {
  return apply({"ifftn", Kind::Complex, false}, x, options);
}

Tensor rfftn(const Tensor& x, const AxesOptions& options) {
  return apply({"rfftn", Kind::FromReal, true}, x, options);
}

Tensor irfftn(const Tensor& x, const AxesOptions& options) {
  return apply({"irfftn", Kind::ToReal, false}, x, options);
}

Tensor fftfreq(Dim n, const FrequencyOptions& options) {
  return frequencies("fftfreq", n, options, [](Dim count, Device device) {
    const Tensor k = arange(count, int64, device);
    return where(less(k * 2, count), k, subtract(k, count));
  });
}

Tensor rfftfreq(Dim n, const FrequencyOptions& options) {
  return frequencies("rfftfreq", n, options,
                     [](Dim count, Device device) { return arange(count / 2 + 1, int64, device); });
}

Tensor fftshift(const Tensor& x, const Axes& axes) { return shifted("fftshift", x, axes, 1); }

Tensor ifftshift(const Tensor& x, const Axes& axes) { return shifted("ifftshift", x, axes, -1); }

}  // namespace tenfold::fft
