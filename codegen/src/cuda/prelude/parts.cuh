// Looking inside values: their bits, their parts, and what kind of number they are.

namespace tn {

// piece: to_bits from_bits
__device__ __forceinline__ u32 to_bits(f32 x) { return __float_as_uint(x); }
__device__ __forceinline__ u64 to_bits(f64 x) { return static_cast<u64>(__double_as_longlong(x)); }
__device__ __forceinline__ f32 from_bits(u32 bits) { return __uint_as_float(bits); }
__device__ __forceinline__ f64 from_bits(u64 bits) {
  return __longlong_as_double(static_cast<i64>(bits));
}

// piece: infinity not_a_number
__device__ __forceinline__ f64 infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
__device__ __forceinline__ f64 not_a_number() { return __longlong_as_double(0x7ff8000000000000LL); }

// piece: real_part
template <class T>
__device__ __forceinline__ T real_part(T x) {
  return x;
}
__device__ __forceinline__ f32 real_part(c64 z) { return z.re; }
__device__ __forceinline__ f64 real_part(c128 z) { return z.re; }

// piece: imag_part
template <class T>
__device__ __forceinline__ T imag_part(T) {
  return T{};
}
__device__ __forceinline__ f32 imag_part(c64 z) { return z.im; }
__device__ __forceinline__ f64 imag_part(c128 z) { return z.im; }

// piece: make_complex
__device__ __forceinline__ c64 make_complex(f32 re, f32 im) { return {re, im}; }
__device__ __forceinline__ c128 make_complex(f64 re, f64 im) { return {re, im}; }

// piece: widen narrow
__device__ __forceinline__ c128 widen(c64 z) { return {z.re, z.im}; }
__device__ __forceinline__ c64 narrow(c128 z) {
  return {static_cast<f32>(z.re), static_cast<f32>(z.im)};
}

// piece: is_nan
template <class T>
__device__ __forceinline__ bool is_nan(T x) {
  return x != x;
}
__device__ __forceinline__ bool is_nan(c64 z) { return is_nan(z.re) || is_nan(z.im); }
__device__ __forceinline__ bool is_nan(c128 z) { return is_nan(z.re) || is_nan(z.im); }

// piece: is_finite
template <class T>
__device__ __forceinline__ bool is_finite(T) {
  return true;
}
__device__ __forceinline__ bool is_finite(f32 x) { return ::fabsf(x) <= 0x1.fffffep127F; }
__device__ __forceinline__ bool is_finite(f64 x) { return ::fabs(x) <= 0x1.fffffffffffffp1023; }
__device__ __forceinline__ bool is_finite(c64 z) { return is_finite(z.re) && is_finite(z.im); }
__device__ __forceinline__ bool is_finite(c128 z) { return is_finite(z.re) && is_finite(z.im); }

// piece: is_infinite
__device__ __forceinline__ bool is_infinite(f64 x) { return ::fabs(x) == infinity(); }
__device__ __forceinline__ bool is_infinite(c128 z) {
  return is_infinite(z.re) || is_infinite(z.im);
}

// piece: is_zero
template <class T>
__device__ __forceinline__ bool is_zero(T x) {
  return x == T{};
}
__device__ __forceinline__ bool is_zero(c64 z) { return z.re == 0 && z.im == 0; }
__device__ __forceinline__ bool is_zero(c128 z) { return z.re == 0 && z.im == 0; }

// piece: equal
template <class T>
__device__ __forceinline__ bool equal(T a, T b) {
  return a == b;
}
__device__ __forceinline__ bool equal(c64 a, c64 b) { return a.re == b.re && a.im == b.im; }
__device__ __forceinline__ bool equal(c128 a, c128 b) { return a.re == b.re && a.im == b.im; }

// piece: where
template <class T>
__device__ __forceinline__ T where(bool condition, T a, T b) {
  return condition ? a : b;
}

// piece: complex_where
template <class C>
__device__ __forceinline__ C complex_where(bool condition, C a, C b) {
  return {condition ? a.re : b.re, condition ? a.im : b.im};
}

}  // namespace tn
