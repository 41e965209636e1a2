#include "runtime/src/cpu/loops/complex_functions.h"

#include <cmath>
#include <complex>
#include <limits>

#if defined(__x86_64__) && !__HAVE_FLOAT128
// The C library has these, but its headers may declare them only for GCC.
extern "C" {
__float128 logf128(__float128);
__float128 expf128(__float128);
__float128 sinf128(__float128);
__float128 cosf128(__float128);
__float128 atan2f128(__float128, __float128);
}
#endif

namespace tenfold::cpu_kernels {
namespace {

// Its spare digits absorb rounding errors, and no product of a few doubles leaves its range.
using Long = long double;
using Wide = std::complex<Long>;
static_assert(std::numeric_limits<Long>::digits >= 64 &&
              std::numeric_limits<Long>::max_exponent >= 16384);

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr int greatest_multiplied_power = 100;

std::complex<double> standard(Complex128 z) { return {z.real, z.imag}; }
Wide widen(Complex128 z) { return {z.real, z.imag}; }

template <class Part>
Complex128 narrow(std::complex<Part> z) {
  return {static_cast<double>(z.real()), static_cast<double>(z.imag())};
}

bool is_finite(Wide z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

Long squared_modulus(Wide z) { return z.real() * z.real() + z.imag() * z.imag(); }

Wide multiply(Wide a, Wide b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Wide integer_power(Wide base, int exponent) {
  int bits = std::abs(exponent);
  for (; bits % 2 == 0; bits /= 2) base = multiply(base, base);
  Wide power = base;
  while ((bits /= 2) > 0) {
    base = multiply(base, base);
    if (bits % 2 == 1) power = multiply(power, base);
  }
  return exponent < 0 ? Wide(1) / power : power;
}

#ifdef __x86_64__
/// exp(exponent log(base)) in 113 bits, for finite numbers.
Complex128 precise_power(Complex128 base, Complex128 exponent) {
  const __float128 x = base.real;
  const __float128 y = base.imag;
  const __float128 log_modulus = logf128(x * x + y * y) / 2;
  const __float128 argument = atan2f128(y, x);
  const __float128 modulus = expf128(exponent.real * log_modulus - exponent.imag * argument);
  const __float128 angle = exponent.real * argument + exponent.imag * log_modulus;
  return {static_cast<double>(modulus * cosf128(angle)),
          static_cast<double>(angle == 0 ? angle : modulus * sinf128(angle))};
}
#else
Complex128 precise_power(Complex128 base, Complex128 exponent) {
  static_assert(std::numeric_limits<Long>::digits >= 113);
  return narrow(std::exp(widen(exponent) * std::log(widen(base))));
}
#endif

}  // namespace

Complex128 complex_divide(Complex128 a, Complex128 b) {
  const Long divisor = squared_modulus(widen(b));
  // The compiler's division has C99's rules for zeros and infinities.
  if (!is_finite(widen(a)) || !std::isnormal(divisor)) return narrow(widen(a) / widen(b));
  return narrow(multiply(widen(a), std::conj(widen(b))) / divisor);
}

Complex128 complex_sign(Complex128 z) {
  if (std::isinf(z.real) && std::isinf(z.imag)) return {not_a_number, not_a_number};
  if (std::isinf(z.real)) return {std::copysign(1.0, z.real), 0};
  if (std::isinf(z.imag)) return {0, std::copysign(1.0, z.imag)};
  if (z.real == 0 && z.imag == 0) return {0, 0};
  return narrow(widen(z) / std::sqrt(squared_modulus(widen(z))));
}

Complex128 complex_exp(Complex128 z) { return narrow(std::exp(standard(z))); }

Complex128 complex_expm1(Complex128 z) {
  if (z.imag == 0) return {std::expm1(z.real), z.imag};
  if (!is_finite(widen(z)) || std::abs(z.real) > 1) return narrow(std::exp(widen(z)) - Long{1});
  const Long growth = std::expm1(Long{z.real});
  const Long half_sine = std::sin(Long{z.imag} / 2);
  const Long one_less_cosine = 2 * half_sine * half_sine;
  return narrow(Wide(growth * (1 - one_less_cosine) - one_less_cosine,
                     (growth + 1) * std::sin(Long{z.imag})));
}

Complex128 complex_log(Complex128 z) { return narrow(std::log(standard(z))); }

Complex128 complex_log1p(Complex128 z) {
  const Long x = z.real;
  const Long y = z.imag;
  if (y == 0 && x > -1) return {std::log1p(z.real), z.imag};
  if (x * x + y * y < 0.25) {
    return narrow(Wide(std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x)));
  }
  return narrow(std::log(Wide(1 + x, y)));
}

Complex128 complex_sin(Complex128 z) { return narrow(std::sin(standard(z))); }
Complex128 complex_cos(Complex128 z) { return narrow(std::cos(standard(z))); }
Complex128 complex_tanh(Complex128 z) { return narrow(std::tanh(widen(z))); }
Complex128 complex_sqrt(Complex128 z) { return narrow(std::sqrt(standard(z))); }

Complex128 complex_rsqrt(Complex128 z) {
  const Wide root = std::sqrt(widen(z));
  if (!is_finite(root) || root == Wide(0)) return narrow(Wide(1) / root);
  return narrow(std::conj(root) / squared_modulus(root));
}

Complex128 complex_pow(Complex128 base, Complex128 exponent) {
  if (exponent.real == 0 && exponent.imag == 0) return {1, 0};
  if (base.real == 0 && base.imag == 0) {
    return exponent.real > 0 ? Complex128{0, 0} : Complex128{not_a_number, not_a_number};
  }
  if (exponent.imag == 0 && std::abs(exponent.real) <= greatest_multiplied_power &&
      exponent.real == std::trunc(exponent.real)) {
    const Wide power = integer_power(widen(base), static_cast<int>(exponent.real));
    // A high power of a huge or tiny base leaves even the wide range.
    if (is_finite(power) || !is_finite(widen(base))) return narrow(power);
  }
  const Wide logarithm = widen(exponent) * std::log(widen(base));
  // exp turns the logarithm's absolute error into a relative one, which uses up the spare digits.
  constexpr Long greatest_safe_logarithm = 512;
  if (is_finite(logarithm) &&
      squared_modulus(logarithm) > greatest_safe_logarithm * greatest_safe_logarithm) {
    return precise_power(base, exponent);
  }
  return narrow(std::exp(logarithm));
}

}  // namespace tenfold::cpu_kernels
