#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/src/cpu/loops/complex_functions.h"
#include "runtime/src/cpu/loops/loops.h"

// This folder is built once for each instruction set, with TENFOLD_ISA as its namespace. Its code
// calls no inline function from outside that namespace: the linker keeps one copy of each, and the
// one it kept might hold instructions that the processor lacks. Hence the compiler's built-ins.

#if defined(__clang__)
#define TENFOLD_INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TENFOLD_INDEPENDENT_STEPS _Pragma("GCC ivdep")
#endif

namespace tenfold::cpu_kernels::TENFOLD_ISA {

#if defined(__AVX512F__)
inline constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr std::size_t vector_bytes = 32;
#else
inline constexpr std::size_t vector_bytes = 16;
#endif

template <class T, std::size_t Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};
template <class T>
using Vector = typename VectorOf<T, vector_bytes>::Type;
template <class T>
inline constexpr std::int64_t lanes = vector_bytes / sizeof(T);

/// A bool in memory, where any byte but 0 is true.
using Flag = unsigned char;

enum class Float16Bits : std::uint16_t {};
enum class BFloat16Bits : std::uint16_t {};

template <class T>
struct LaneTraits {
  using Lane = std::conditional_t<std::is_same_v<T, bool>, Flag, T>;
  using Part = Lane;
};
template <>
struct LaneTraits<std::uint8_t> {
  /// A type other than Flag.
  using Lane = char8_t;
  using Part = Flag;
};
template <>
struct LaneTraits<Float16> {
  using Lane = Float16Bits;
};
template <>
struct LaneTraits<BFloat16> {
  using Lane = BFloat16Bits;
};
template <class T>
struct LaneTraits<std::complex<T>> {
  using Lane = Complex<T>;
};
template <class T>
struct LaneTraits<Complex<T>> {
  using Part = T;
};

/// The type of a complex number's parts, or any other type itself.
template <class T>
using PartOf = typename LaneTraits<T>::Part;

template <class T>
concept FlagLane = std::is_same_v<T, Flag>;
template <class T>
concept IntegerLane = std::is_integral_v<T> && !FlagLane<T>;
template <class T>
concept FloatLane = std::is_floating_point_v<T>;
template <class T>
concept ComplexLane = !std::is_same_v<T, PartOf<T>>;

#define TENFOLD_X(enumerator, constant, name, type, kind) \
  case DType::enumerator: return visitor.template operator()<LaneTraits<type>::Lane>();

/// Calls `visitor.operator()<T>()` with the type that the loops use for a working dtype. For any
/// other it gives null.
template <class Visitor>
auto visit_lane(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    TENFOLD_WORKING_DTYPES(TENFOLD_X)
    default: return decltype(visitor.template operator()<Flag>()) {};
  }
}

/// The same for every built-in dtype.
template <class Visitor>
auto visit_stored_lane(DType dtype, const Visitor& visitor) {
  switch (dtype) { TENFOLD_DTYPES(TENFOLD_X) }
  return decltype(visitor.template operator()<Flag>()) {};
}

#undef TENFOLD_X

/// Whether the op table lets `Primitive` take operands of type `T`.
template <Op Primitive, class T>
inline constexpr bool accepts = (static_cast<int>(info(Primitive).accepts) &
                                 (1 << static_cast<int>(FlagLane<T>      ? DTypeKind::Bool
                                                        : IntegerLane<T> ? DTypeKind::Integer
                                                        : FloatLane<T> ? DTypeKind::Float
                                                                       : DTypeKind::Complex))) != 0;

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T greatest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T least = std::numeric_limits<T>::lowest();

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Integers as unsigned ones, whose arithmetic wraps; other types as they are.
template <class T>
using Wrapping = std::conditional_t<IntegerLane<T>, BitsOf<T>, T>;

/// The vector whose lane i is `value(i)`.
template <class T, class Value>
[[gnu::always_inline]] inline Vector<T> generate(const Value& value) {
  return [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    return Vector<T>{static_cast<T>(value(I))...};
  }(std::make_integer_sequence<int, lanes<T>>());
}

/// Lane i of the result is lane `(i & ~Clear) ^ Flip` of `x`.
template <int Clear, int Flip, class V>
V shuffled(V x) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(x, x, ((I & ~Clear) ^ Flip)...);
  }(std::make_integer_sequence<int, lanes<decltype(x[0])>>());
}

template <class T>
T load(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
void store(void* address, const T& value) {
  __builtin_memcpy(address, &value, sizeof(T));
}

template <class T>
const T* as(const std::byte* address) {
  return reinterpret_cast<const T*>(address);
}

template <class T>
T* as(std::byte* address) {
  return reinterpret_cast<T*>(address);
}

template <class T>
constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

// One overload for each float type, by the built-ins of that name.
#define TENFOLD_BUILT_IN(name)                \
  template <FloatLane T, class... Rest>       \
  T name(T x, Rest... rest) {                 \
    if constexpr (sizeof(T) == 4) {           \
      return __builtin_##name##f(x, rest...); \
    } else {                                  \
      return __builtin_##name(x, rest...);    \
    }                                         \
  }
TENFOLD_BUILT_IN(acosh)
TENFOLD_BUILT_IN(asinh)
TENFOLD_BUILT_IN(atan2)
TENFOLD_BUILT_IN(ceil)
TENFOLD_BUILT_IN(copysign)
TENFOLD_BUILT_IN(cosh)
TENFOLD_BUILT_IN(exp)
TENFOLD_BUILT_IN(fabs)
TENFOLD_BUILT_IN(floor)
TENFOLD_BUILT_IN(fmod)
TENFOLD_BUILT_IN(pow)
TENFOLD_BUILT_IN(rint)
TENFOLD_BUILT_IN(sinh)
TENFOLD_BUILT_IN(sqrt)
TENFOLD_BUILT_IN(trunc)
#undef TENFOLD_BUILT_IN

MapLoop find_map(Op op, DType dtype);
/// The part of `find_map` for the elementary functions of inexact numbers, and else null.
MapLoop find_elementary(Op op, DType dtype);
/// The part for the ops on the bits of integers, and for those that only move bits.
MapLoop find_bitwise(Op op, DType dtype);
MapLoop find_convert(DType from, DType to);
FoldLoops find_fold(Op op, DType dtype);
ProductLoop find_product(DType dtype);

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
