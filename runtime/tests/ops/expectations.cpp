#include "runtime/tests/ops/expectations.h"

#include <cmath>
#include <cstddef>

#include "runtime/src/core/scalar_memory.h"

namespace tenfold::op_tests {
namespace {

std::complex<double> as_complex(const Scalar& value) {
  return value.kind() <= DTypeKind::Integer ? static_cast<double>(value.integer())
                                            : value.inexact();
}

bool matches(const Scalar& got, const Scalar& expected, double tolerance) {
  if (got.kind() <= DTypeKind::Integer) {
    return expected.kind() <= DTypeKind::Integer && got.integer() == expected.integer();
  }
  const std::complex<double> a = got.inexact();
  const std::complex<double> b = as_complex(expected);
  if (tolerance == 0 && got.kind() == DTypeKind::Float && b == 0.0) {
    return a == 0.0 && std::signbit(a.real()) == std::signbit(b.real());
  }
  const auto same = [](double p, double q) { return p == q || (std::isnan(p) && std::isnan(q)); };
  return (same(a.real(), b.real()) && same(a.imag(), b.imag())) ||
         (std::isfinite(std::abs(b)) && std::abs(a - b) <= tolerance * std::abs(b));
}

/// Follows the strides itself, so that it relies on no kernel.
Scalar element_at(const Tensor& x, std::int64_t position) {
  std::int64_t offset = 0;
  for (int axis = x.ndim(); axis-- > 0; position /= x.size(axis)) {
    offset += position % x.size(axis) * x.strides()[axis];
  }
  offset *= static_cast<std::int64_t>(itemsize(x.dtype()));
  return load_scalar(static_cast<const std::byte*>(x.data()) + offset, x.dtype());
}

}  // namespace

Tensor counting(const Shape& shape, DType dtype) {
  return reshape(arange(element_count(shape).value(), dtype), shape);
}

testing::AssertionResult holds(const Tensor& x, DType dtype, const Shape& shape,
                               const std::vector<Scalar>& expected, double tolerance) {
  if (x.dtype() != dtype || x.shape() != shape || x.size() != std::ssize(expected)) {
    return testing::AssertionFailure() << "got shape " << x.shape() << ": " << x;
  }
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (const Scalar got = element_at(x, i); !matches(got, expected[i], tolerance)) {
      return testing::AssertionFailure() << "element " << i << " is " << to_string(got) << ", not "
                                         << to_string(expected[i]) << ", in " << x;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult holds(const Tensor& x, DType dtype, const std::vector<Scalar>& expected) {
  return near(x, dtype, expected, 0);
}

testing::AssertionResult near(const Tensor& x, DType dtype, const std::vector<Scalar>& expected,
                              double tolerance) {
  return holds(x, dtype, {expected.size()}, expected, tolerance);
}

testing::AssertionResult throws(const std::type_info& kind, const std::function<void()>& action,
                                std::string_view cause) {
  try {
    action();
  } catch (const Error& error) {
    if (typeid(error) != kind || std::string_view(error.what()).find(cause) == std::string::npos) {
      return testing::AssertionFailure()
             << "threw " << typeid(error).name() << ": " << error.what();
    }
    return holds(tensor({1.0, 2.0}) * 2, float64, {2, 4});
  }
  return testing::AssertionFailure() << "threw nothing";
}

}  // namespace tenfold::op_tests
