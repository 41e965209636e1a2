#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>

#include "tenfold/dtype.h"

namespace tenfold {

/// A plain number. It is weakly typed: only its kind counts in promotion, so it never widens a
/// tensor of the same kind.
class Scalar {
 public:
  Scalar() = default;
  template <std::integral T>
  Scalar(T value)
      : kind_(std::same_as<T, bool> ? DTypeKind::Bool : DTypeKind::Integer),
        exceeds_int64_(std::is_unsigned_v<T> && static_cast<std::int64_t>(value) < 0),
        integer_(static_cast<std::int64_t>(value)) {}
  template <class T>
    requires std::same_as<T, Float16> || std::same_as<T, BFloat16>
  Scalar(T value) : Scalar(static_cast<float>(value)) {}
  template <std::floating_point T>
  Scalar(T value) : kind_(DTypeKind::Float), inexact_(widen(value)) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value)
      : kind_(DTypeKind::Complex), inexact_(widen(value.real()), widen(value.imag())) {}

  DTypeKind kind() const { return kind_; }
  /// The default dtype of its kind: bool, int64, float64 or complex128; uint64 if it needs that.
  DType dtype() const;
  /// The value of a Bool or Integer scalar, or if that `exceeds_int64`, its bits. Throws
  /// DTypeError for the other kinds.
  std::int64_t integer() const {
    if (kind_ >= DTypeKind::Float) throw_not_integer();
    return integer_;
  }
  bool exceeds_int64() const { return exceeds_int64_; }
  /// The real part of any scalar, rounded.
  double real() const;
  /// The value of any scalar, rounded.
  std::complex<double> inexact() const { return kind_ >= DTypeKind::Float ? inexact_ : real(); }

  /// Compares kind and bits, so 0.0 differs from -0.0 and a NaN equals itself.
  bool identical(const Scalar& other) const;

 private:
  [[noreturn]] void throw_not_integer() const;
  /// Out of line, so that the host's floating-point mode cannot flush a subnormal.
  static double widen(float value);
  static double widen(double value) { return value; }
  static double widen(long double value) { return static_cast<double>(value); }

  DTypeKind kind_ = DTypeKind::Integer;
  bool exceeds_int64_ = false;
  std::int64_t integer_ = 0;
  std::complex<double> inexact_;
};

/// The shortest text that reads back as the same value.
std::string to_string(const Scalar& scalar);

}  // namespace tenfold
