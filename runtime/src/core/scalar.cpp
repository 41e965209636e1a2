#include "tenfold/scalar.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "runtime/src/core/float_mode.h"

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

std::string float_text(double value) {
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace

DType Scalar::dtype() const {
  if (kind_ == DTypeKind::Float) return float64;
  if (kind_ == DTypeKind::Integer) return exceeds_int64_ ? uint64 : int64;
  return kind_ == DTypeKind::Bool ? bool_ : complex128;
}

double Scalar::real() const {
  if (kind_ >= DTypeKind::Float) return inexact_.real();
  return exceeds_int64_ ? static_cast<double>(static_cast<std::uint64_t>(integer_))
                        : static_cast<double>(integer_);
}

void Scalar::throw_not_integer() const {
  fail<DTypeError>("Scalar::integer: {} is not of an integer kind; use real()", *this);
}

bool Scalar::identical(const Scalar& other) const {
  return kind_ == other.kind_ && integer_ == other.integer_ &&
         exceeds_int64_ == other.exceeds_int64_ &&
         same_bits(inexact_.real(), other.inexact_.real()) &&
         same_bits(inexact_.imag(), other.inexact_.imag());
}

double Scalar::widen(float value) {
  const DefaultFloatMode mode;
  // Volatile keeps the conversion between the two changes of mode.
  const volatile float narrow = value;
  const volatile double wide = narrow;
  return wide;
}

std::string to_string(const Scalar& scalar) {
  const DefaultFloatMode mode;
  const std::complex<double> value = scalar.inexact();
  if (scalar.kind() == DTypeKind::Bool) return scalar.integer() != 0 ? "true" : "false";
  if (scalar.exceeds_int64()) return std::to_string(static_cast<std::uint64_t>(scalar.integer()));
  if (scalar.kind() == DTypeKind::Integer) return std::to_string(scalar.integer());
  if (scalar.kind() == DTypeKind::Float) return float_text(value.real());
  return fmt::format("({}{}{}j)", float_text(value.real()), std::signbit(value.imag()) ? "" : "+",
                     float_text(value.imag()));
}

}  // namespace tenfold
