#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/symbolic_ops.h"

// arange and linspace, for numbers and for sizes.

namespace tenfold {
namespace {

[[noreturn]] void throw_too_long(const Scalar& start, const Scalar& stop, const Scalar& step) {
  fail<ShapeError>("arange: the number of elements from {} to {} in steps of {} overflows 64 bits",
                   start, stop, step);
}

Tensor positions(std::string_view op, Dim count, DType dtype, Device device) {
  check_size(op, {dtype, {count}});
  return iota({count}, 0, dtype, device);
}

Tensor integer_range(std::int64_t start, std::int64_t stop, std::int64_t step, DType dtype,
                     Device device) {
  if (step > 0 ? stop <= start : stop >= start) return zeros({0}, dtype, device);
  // Unsigned arithmetic holds any distance between two integers.
  const auto from = static_cast<std::uint64_t>(start);
  const auto to = static_cast<std::uint64_t>(stop);
  const auto stride = static_cast<std::uint64_t>(step);
  const std::uint64_t steps = step > 0 ? (to - from - 1) / stride : (from - to - 1) / -stride;
  if (steps >= std::numeric_limits<std::int64_t>::max()) throw_too_long(start, stop, step);
  check_fits("arange", start, dtype);
  check_fits("arange", static_cast<std::int64_t>(from + (steps * stride)), dtype);
  const auto count = static_cast<std::int64_t>(steps + 1);
  if (start == 0 && step == 1 && is_accepted(Accepts::Real, dtype)) {
    return positions("arange", count, dtype, device);
  }
  return astype((positions("arange", count, int64, device) * step) + start, dtype);
}

/// A range of uint64 that int64 cannot hold is one that it can, moved by 2^63.
Tensor high_range(const Scalar& start, const Scalar& stop, const Scalar& step, Device device) {
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const auto moved = [](const Scalar& end) {
    check_fits("arange", end, uint64);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(end.integer()) - half);
  };
  check_fits("arange", step, int64);
  return astype(integer_range(moved(start), moved(stop), step.integer(), int64, device), uint64) +
         half;
}

Tensor float_range(double start, double stop, double step, DType dtype, Device device) {
  if (!std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step)) {
    fail<ArgumentError>("arange: start {}, stop {} and step {} must be finite", start, stop, step);
  }
  if (step > 0 ? stop <= start : stop >= start) return zeros({0}, dtype, device);
  // The quotient can underflow to 0, but the range holds `start`.
  const double count = std::max(std::ceil((stop - start) / step), 1.0);
  if (count >= 0x1p63) throw_too_long(start, stop, step);
  const Tensor steps = positions("arange", static_cast<std::int64_t>(count), float64, device);
  return astype(start == 0 && step == 1 ? steps : (steps * step) + start, dtype);
}

/// A symbolic count gives the same bits as the integer that it turns out to be.
Tensor spaced(double start, double stop, Dim count, bool endpoint, Device device) {
  const Tensor steps = positions("linspace", count, float64, device);
  const Tensor gaps = size_as_tensor(maximum(endpoint ? count - 1 : count, 1), float64);
  const Tensor values = std::isfinite(stop - start)
                            ? (steps * ((stop - start) / gaps)) + start
                            : ((steps * (((stop / 2) - (start / 2)) / gaps)) + (start / 2)) * 2;
  return endpoint ? where(steps == gaps, stop, values) : values;
}

Tensor evenly_spaced(const Scalar& start, const Scalar& stop, Dim count,
                     const LinspaceOptions& options) {
  const DefaultFloatMode mode;
  const DType given = inexact_dtype(result_type(start.dtype(), stop.dtype()));
  const DType dtype = options.dtype.value_or(given);
  check_convertible("linspace", given, dtype);
  Tensor values = spaced(start.real(), stop.real(), count, options.endpoint, options.device);
  if (is_complex(given)) {
    values = complex(values, spaced(start.inexact().imag(), stop.inexact().imag(), count,
                                    options.endpoint, options.device));
  }
  // NumPy rounds down here, where astype would truncate.
  return astype(kind(dtype) == DTypeKind::Integer ? floor_divide(values, 1) : values, dtype);
}

}  // namespace

Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step,
              std::optional<DType> dtype, Device device) {
  const DefaultFloatMode mode;
  const DType given = promoted_dtype({Operand(start), Operand(stop), Operand(step)});
  check_dtype("arange", Accepts::Ordered, given);
  if (step.real() == 0) fail<ArgumentError>("arange: the step is 0");
  if (is_inexact(given)) {
    return float_range(start.real(), stop.real(), step.real(), dtype.value_or(float64), device);
  }
  if (dtype == uint64 && (start.exceeds_int64() || stop.exceeds_int64())) {
    return high_range(start, stop, step, device);
  }
  for (const Scalar& given_number : {start, stop, step}) check_fits("arange", given_number, int64);
  return integer_range(start.integer(), stop.integer(), step.integer(), dtype.value_or(int64),
                       device);
}

Tensor arange(const Scalar& stop, std::optional<DType> dtype, Device device) {
  return arange(0, stop, 1, dtype, device);
}

Tensor detail::arange_of_sizes(Dim start, Dim stop, std::int64_t step, std::optional<DType> dtype,
                               Device device) {
  if (step == 0) fail<ArgumentError>("arange: the step is 0");
  if (start.is_static() && stop.is_static())
    return arange(start.value(), stop.value(), step, dtype, device);
  const DType wanted = dtype.value_or(int64);
  const Dim stride = maximum(step, -Dim(step));
  const Dim count = maximum(((step > 0 ? stop - start : start - stop) + (stride - 1)) / stride, 0);
  if (kind(wanted) == DTypeKind::Integer && wanted != int64) {
    // No size is beyond 2^62.
    const std::size_t bits =
        std::min<std::size_t>((8 * itemsize(wanted)) - (is_unsigned(wanted) ? 0 : 1), 62);
    const std::int64_t greatest = (std::int64_t{1} << bits) - 1;
    const Dim first = start * minimum(count, 1);
    for (const Dim end : {first, first + (maximum(count - 1, 0) * step)}) {
      if (!assume_less_equal("arange", is_unsigned(wanted) ? 0 : -greatest - 1, end) ||
          !assume_less_equal("arange", end, greatest)) {
        fail<DTypeError>("arange: the integer {} does not fit {}", end, wanted);
      }
    }
  }
  if (start == 0 && step == 1 && is_accepted(Accepts::Real, wanted))
    return positions("arange", count, wanted, device);
  return astype(add(positions("arange", count, int64, device) * step, start), wanted);
}

Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count,
                const LinspaceOptions& options) {
  return evenly_spaced(start, stop, count, options);
}

Tensor linspace(const Scalar& start, const Scalar& stop, Dim count,
                const LinspaceOptions& options) {
  return evenly_spaced(start, stop, count, options);
}

}  // namespace tenfold
