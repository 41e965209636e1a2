#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace tenfold {

/// Every element type, as X(enumerator, constant, name, C++ type, kind).
#define TENFOLD_DTYPES(X)                                            \
  X(Bool, bool_, "bool", bool, Bool)                                 \
  X(Int32, int32, "int32", std::int32_t, Integer)                    \
  X(Int64, int64, "int64", std::int64_t, Integer)                    \
  X(Float32, float32, "float32", float, Float)                       \
  X(Float64, float64, "float64", double, Float)                      \
  X(Complex64, complex64, "complex64", std::complex<float>, Complex) \
  X(Complex128, complex128, "complex128", std::complex<double>, Complex)

enum class DType : std::uint8_t {
#define TENFOLD_X(enumerator, ...) enumerator,
  TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
};

/// Families of dtypes. Each can represent the values of those before it.
enum class DTypeKind : std::uint8_t { Bool, Integer, Float, Complex };

/// `DTypeOf<float>::value` is `float32`. Undefined for a type that is not an element type.
template <class T>
struct DTypeOf;

#define TENFOLD_X(enumerator, constant, name, type, kind) \
  inline constexpr DType constant = DType::enumerator;    \
  template <>                                             \
  struct DTypeOf<type> {                                  \
    static constexpr DType value = DType::enumerator;     \
  };
TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X

/// A C++ type that a tensor can hold.
template <class T>
concept Element = requires { DTypeOf<T>::value; };

template <Element T>
inline constexpr DType dtype_of = DTypeOf<T>::value;

namespace detail {

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::size_t bytes;
  DTypeKind kind;
};

inline constexpr DTypeFacts dtype_facts[] = {
#define TENFOLD_X(enumerator, constant, name, type, kind) \
  {DType::enumerator, name, sizeof(type), DTypeKind::kind},
    TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
};

constexpr const DTypeFacts& facts(DType dtype) {
  return dtype_facts[static_cast<std::size_t>(dtype)];
}

}  // namespace detail

constexpr std::string_view name(DType dtype) { return detail::facts(dtype).name; }
constexpr std::size_t itemsize(DType dtype) { return detail::facts(dtype).bytes; }
constexpr DTypeKind kind(DType dtype) { return detail::facts(dtype).kind; }
constexpr bool is_complex(DType dtype) { return kind(dtype) == DTypeKind::Complex; }
/// True of real and complex floating-point types.
constexpr bool is_inexact(DType dtype) { return kind(dtype) >= DTypeKind::Float; }

/// The type of a complex type's parts; any other type is returned as it is.
DType real_dtype(DType dtype);

/// The dtype that holds the values of both, by NumPy 2's rules.
DType result_type(DType a, DType b);

std::ostream& operator<<(std::ostream& stream, DType dtype);

}  // namespace tenfold
