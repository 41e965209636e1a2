#pragma once

// Complex functions of one element, right over their whole range, with C99's special values and
// branch cuts. They serve what vector code does not, and complex64 after widening.

namespace tenfold::cpu_kernels {

/// Laid out as std::complex is, but with no member functions that instruction sets could share.
template <class Part>
struct Complex {
  Part real;
  Part imag;
};

using Complex128 = Complex<double>;

Complex128 complex_divide(Complex128 a, Complex128 b);
/// z / |z|, and 0 at 0. If one part is infinite, it is the unit in that direction.
Complex128 complex_sign(Complex128 z);
Complex128 complex_exp(Complex128 z);
Complex128 complex_expm1(Complex128 z);
Complex128 complex_log(Complex128 z);
Complex128 complex_log1p(Complex128 z);
Complex128 complex_sin(Complex128 z);
Complex128 complex_cos(Complex128 z);
Complex128 complex_tanh(Complex128 z);
Complex128 complex_sqrt(Complex128 z);
Complex128 complex_rsqrt(Complex128 z);
/// Anything to the power 0 is 1. Else 0 to a power is 0 if its real part is positive, and else NaN.
Complex128 complex_pow(Complex128 base, Complex128 exponent);

}  // namespace tenfold::cpu_kernels
