// Integer arithmetic, which wraps and never traps.

namespace tn {

// piece: as_unsigned
// Signed overflow is undefined, and unsigned arithmetic wraps.
__device__ __forceinline__ u32 as_unsigned(i32 x) { return static_cast<u32>(x); }
__device__ __forceinline__ u64 as_unsigned(i64 x) { return static_cast<u64>(x); }

// piece: integer_add
template <class T>
__device__ __forceinline__ T integer_add(T a, T b) {
  return static_cast<T>(as_unsigned(a) + as_unsigned(b));
}

// piece: integer_subtract
template <class T>
__device__ __forceinline__ T integer_subtract(T a, T b) {
  return static_cast<T>(as_unsigned(a) - as_unsigned(b));
}

// piece: integer_multiply
template <class T>
__device__ __forceinline__ T integer_multiply(T a, T b) {
  return static_cast<T>(as_unsigned(a) * as_unsigned(b));
}

// piece: integer_negative
template <class T>
__device__ __forceinline__ T integer_negative(T x) {
  return integer_subtract(T{0}, x);
}

// piece: integer_abs
template <class T>
__device__ __forceinline__ T integer_abs(T x) {
  return x < 0 ? integer_negative(x) : x;
}

// piece: integer_sign
template <class T>
__device__ __forceinline__ T integer_sign(T x) {
  return static_cast<T>(x > 0) - static_cast<T>(x < 0);
}

// piece: integer_maximum
template <class T>
__device__ __forceinline__ T integer_maximum(T a, T b) {
  return a > b ? a : b;
}

// piece: integer_minimum
template <class T>
__device__ __forceinline__ T integer_minimum(T a, T b) {
  return a < b ? a : b;
}

// piece: integer_floor_divide
template <class T>
__device__ __forceinline__ T integer_floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (b == -1) return integer_negative(a);
  const T truncated = a / b;
  return truncated - static_cast<T>(truncated * b != a && (a < 0) != (b < 0));
}

// piece: integer_remainder
template <class T>
__device__ __forceinline__ T integer_remainder(T a, T b) {
  if (b == 0 || b == -1) return 0;
  const T truncated = a % b;
  return truncated != 0 && (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

// piece: integer_pow
// A negative exponent gives the true power, truncated; for a base of 0 that is a division by zero.
template <class T>
__device__ __forceinline__ T integer_pow(T base, T exponent) {
  if (exponent < 0) {
    if (base != 1 && base != -1) return 0;
    return (exponent & 1) == 0 ? 1 : base;
  }
  T power = 1;
  for (; exponent > 0; exponent >>= 1, base = integer_multiply(base, base)) {
    if ((exponent & 1) != 0) power = integer_multiply(power, base);
  }
  return power;
}

// piece: integer_shift_left
template <class T>
__device__ __forceinline__ T integer_shift_left(T x, T count) {
  return as_unsigned(count) < 8 * sizeof(T) ? static_cast<T>(as_unsigned(x) << count) : 0;
}

// piece: integer_shift_right
template <class T>
__device__ __forceinline__ T integer_shift_right(T x, T count) {
  return x >> (as_unsigned(count) < 8 * sizeof(T) ? count : static_cast<T>(8 * sizeof(T) - 1));
}

// piece: integer_threefry
// Its constants are those of threefry.h.
__device__ __forceinline__ i64 integer_threefry(i64 key, i64 counter) {
  const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const u32 first = static_cast<u32>(key >> 32), second = static_cast<u32>(key);
  const u32 keys[] = {first, second, first ^ second ^ 0x1bd11bdaU};
  u32 x = static_cast<u32>(counter >> 32) + first, y = static_cast<u32>(counter) + second;
#pragma unroll
  for (int round = 1; round <= 20; ++round) {
    const int places = rotations[(round - 1) % 8];
    x += y;
    y = (y << places | y >> (32 - places)) ^ x;
    if (round % 4 == 0) {
      x += keys[round / 4 % 3];
      y += keys[(round / 4 + 1) % 3] + round / 4;
    }
  }
  return static_cast<i64>(static_cast<u64>(x) << 32 | y);
}

}  // namespace tn
