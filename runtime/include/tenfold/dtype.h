#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "tenfold/half_floats.h"

namespace tenfold {

/// The element types that kernels compute in, as X(enumerator, constant, name, C++ type, kind).
#define TENFOLD_WORKING_DTYPES(X)                                    \
  X(Bool, bool_, "bool", bool, Bool)                                 \
  X(Int32, int32, "int32", std::int32_t, Integer)                    \
  X(Int64, int64, "int64", std::int64_t, Integer)                    \
  X(Float32, float32, "float32", float, Float)                       \
  X(Float64, float64, "float64", double, Float)                      \
  X(Complex64, complex64, "complex64", std::complex<float>, Complex) \
  X(Complex128, complex128, "complex128", std::complex<double>, Complex)

/// Every built-in element type. An op on one of the later ones computes in one of those above, and
/// converts its result back.
#define TENFOLD_DTYPES(X)                             \
  TENFOLD_WORKING_DTYPES(X)                           \
  X(Int8, int8, "int8", std::int8_t, Integer)         \
  X(Int16, int16, "int16", std::int16_t, Integer)     \
  X(UInt8, uint8, "uint8", std::uint8_t, Integer)     \
  X(UInt16, uint16, "uint16", std::uint16_t, Integer) \
  X(UInt32, uint32, "uint32", std::uint32_t, Integer) \
  X(UInt64, uint64, "uint64", std::uint64_t, Integer) \
  X(Float16, float16, "float16", Float16, Float)      \
  X(BFloat16, bfloat16, "bfloat16", BFloat16, Float)

/// The dtypes that a program registers have further values, which differ from run to run.
enum class DType : std::uint8_t {
#define TENFOLD_X(enumerator, ...) enumerator,
  TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
};

/// Families of dtypes. Each of the first four can represent the values of those before it.
enum class DTypeKind : std::uint8_t { Bool, Integer, Float, Complex, Registered };

/// The dtype of a program's own element type, whose bytes Tenfold moves but never reads. The same
/// arguments give the same dtype again; the same name with others is an ArgumentError.
DType register_dtype(std::string_view name, std::size_t bytes, std::size_t alignment);

/// Makes a trivially copyable type an Element, which is registered when it is first used:
/// `template <> inline constexpr std::string_view element_name<Dual> = "mylab.dual";`
template <class T>
inline constexpr std::string_view element_name = {};

#define TENFOLD_X(enumerator, constant, name, type, kind) \
  inline constexpr DType constant = DType::enumerator;
TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X

namespace detail {

/// `DTypeOf<float>::value` is `float32`. Undefined for a type that is not an element type.
template <class T>
struct DTypeOf;

#define TENFOLD_X(enumerator, constant, name, type, kind) \
  template <>                                             \
  struct DTypeOf<type> {                                  \
    static constexpr DType value = DType::enumerator;     \
  };
TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X

template <class T>
  requires(!element_name<T>.empty())
struct DTypeOf<T> {
  static_assert(std::is_trivially_copyable_v<T>, "An element type is trivially copyable");

  struct OnFirstUse {
    operator DType() const {
      static const DType dtype = register_dtype(element_name<T>, sizeof(T), alignof(T));
      return dtype;
    }
  };
  static constexpr OnFirstUse value = {};
};

}  // namespace detail

/// A C++ type that a tensor can hold.
template <class T>
concept Element = requires { detail::DTypeOf<T>::value; };

/// A DType, or for a program's own type something that converts to one.
template <Element T>
inline constexpr auto dtype_of = detail::DTypeOf<T>::value;

namespace detail {

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::size_t bytes;
  DTypeKind kind;
  std::size_t alignment;
};

inline constexpr DTypeFacts dtype_facts[] = {
#define TENFOLD_X(enumerator, constant, name, type, kind) \
  {DType::enumerator, name, sizeof(type), DTypeKind::kind, alignof(type)},
    TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
};

/// Throws DTypeError if there is no such dtype.
[[gnu::cold]] const DTypeFacts& registered_facts(DType dtype);

constexpr const DTypeFacts& facts(DType dtype) {
  const auto place = static_cast<std::size_t>(dtype);
  return place < std::extent_v<decltype(dtype_facts)> ? dtype_facts[place]
                                                      : registered_facts(dtype);
}

}  // namespace detail

constexpr std::string_view name(DType dtype) { return detail::facts(dtype).name; }
constexpr std::size_t itemsize(DType dtype) { return detail::facts(dtype).bytes; }
constexpr DTypeKind kind(DType dtype) { return detail::facts(dtype).kind; }
constexpr bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }
/// True of float16 and bfloat16.
constexpr bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }
/// True of real and complex floating-point types.
constexpr bool is_inexact(DType dtype) {
  return (dtype >= float32 && dtype <= complex128) || is_half(dtype);
}
constexpr bool is_unsigned(DType dtype) { return dtype >= uint8 && dtype <= uint64; }

/// The type of a complex type's parts; any other type is returned as it is.
DType real_dtype(DType dtype);

/// The dtype that holds the values of both, by NumPy 2's rules. bfloat16 promotes as float16 does,
/// and the two together give float32. A registered dtype mixes with no other.
DType result_type(DType a, DType b);

std::ostream& operator<<(std::ostream& stream, DType dtype);

}  // namespace tenfold
