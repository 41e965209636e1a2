#include "tenfold/scalar.h"

#include <bit>
#include <cmath>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"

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
  switch (kind_) {
    case DTypeKind::Bool: return bool_;
    case DTypeKind::Integer: return int64;
    case DTypeKind::Float: return float64;
    case DTypeKind::Complex: break;
  }
  return complex128;
}

bool Scalar::identical(const Scalar& other) const {
  return kind_ == other.kind_ && integer_ == other.integer_ &&
         same_bits(inexact_.real(), other.inexact_.real()) &&
         same_bits(inexact_.imag(), other.inexact_.imag());
}

void Scalar::throw_too_large(std::uint64_t value) {
  fail<DTypeError>("the integer {} does not fit int64; pass it as a float", value);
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
  switch (scalar.kind()) {
    case DTypeKind::Bool: return scalar.integer() != 0 ? "true" : "false";
    case DTypeKind::Integer: return std::to_string(scalar.integer());
    case DTypeKind::Float: return float_text(value.real());
    case DTypeKind::Complex: break;
  }
  return fmt::format("({}{}{}j)", float_text(value.real()), std::signbit(value.imag()) ? "" : "+",
                     float_text(value.imag()));
}

}  // namespace tenfold
