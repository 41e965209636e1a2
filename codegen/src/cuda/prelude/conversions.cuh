// From one dtype to another. Halves take the steps of half_bits.h, where there is no instruction.

namespace tn {

// piece: same_bits
template <class To, class From>
__device__ __forceinline__ To same_bits(From x) {
  const union {
    From from;
    To to;
  } both = {x};
  return both.to;
}

// piece: number
// The same value in a type that has arithmetic.
template <class T>
__device__ __forceinline__ T number(T x) {
  return x;
}
__device__ __forceinline__ u32 number(byte x) { return static_cast<u8>(x); }
__device__ __forceinline__ f32 number(bf16 x) { return from_bits(static_cast<u32>(x) << 16); }
__device__ __forceinline__ f32 number(f16 x) {
  const u16 half = static_cast<u16>(x);
#ifdef __CUDA_ARCH__
  f32 single;
  asm("cvt.f32.f16 %0, %1;" : "=f"(single) : "h"(half));
  return single;
#else
  const u32 moved = (half & 0x7fffU) << 13;
  const u32 size = moved >= 31U << 23 ? moved | 0x7f800000U : to_bits(from_bits(moved) * 0x1p112F);
  return from_bits(size | (half & 0x8000U) << 16);
#endif
}

// piece: to_odd_single
// Truncates, and sets the last bit if anything was lost, so that rounding again is rounding once.
__device__ __forceinline__ f32 to_odd_single(f32 x) { return x; }
template <class T>
__device__ __forceinline__ f32 to_odd_single(T x) {
  const f64 wide = static_cast<f64>(x);
  const f32 nearest = static_cast<f32>(wide);
  const f64 size = ::fabs(wide), rounded = ::fabsf(nearest);
  return from_bits((to_bits(nearest) - (rounded > size ? 1U : 0U)) | (rounded != size ? 1U : 0U));
}

// piece: to_float16
template <class T>
__device__ __forceinline__ f16 to_float16(T x) {
  const f32 single = to_odd_single(x);
#ifdef __CUDA_ARCH__
  u16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(single));
  return static_cast<f16>(half);
#else
  const u32 size = to_bits(single) & 0x7fffffffU;
  const u32 normal = (size - (112U << 23) + 0xfffU + (size >> 13 & 1)) >> 13;
  const u32 finite = size < 113U << 23 ? to_bits(from_bits(size) + 0.5F) - to_bits(0.5F) : normal;
  const u32 special = size > 0x7f800000U ? 0x7e00 : 0x7c00;
  return static_cast<f16>((size < 143U << 23 ? finite : special) |
                          (to_bits(single) >> 16 & 0x8000U));
#endif
}

// piece: to_bfloat16
template <class T>
__device__ __forceinline__ bf16 to_bfloat16(T x) {
  const f32 single = to_odd_single(x);
  const u32 bits = to_bits(single);
  return static_cast<bf16>(
      (single != single ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16 & 1)) >> 16);
}

// piece: to_integer
// Truncates and saturates, and NaN gives 0. A plain cast would be undefined out of range.
template <class To, class From>
__device__ __forceinline__ To saturated(From x) {
  constexpr bool is_signed = static_cast<To>(-1) < 1;
  constexpr To greatest = static_cast<To>(~0ULL >> (64 - 8 * sizeof(To) + is_signed));
  constexpr To least = static_cast<To>(~greatest);
  constexpr From bound = static_cast<From>(greatest / 2 + 1) * 2;
  const To truncated = static_cast<To>(x > static_cast<From>(least) && x < bound ? x : From{0});
  return x >= bound ? greatest : x <= static_cast<From>(least) ? least : truncated;
}
template <class To, class From>
__device__ __forceinline__ To to_integer(From x) {
  return static_cast<To>(x);
}
template <class To>
__device__ __forceinline__ To to_integer(f32 x) {
  return saturated<To>(x);
}
template <class To>
__device__ __forceinline__ To to_integer(f64 x) {
  return saturated<To>(x);
}

// piece: to_complex
template <class To, class From>
__device__ __forceinline__ To to_complex(From x) {
  using Part = decltype(To::re);
  return {static_cast<Part>(real_part(x)), static_cast<Part>(imag_part(x))};
}

}  // namespace tn
