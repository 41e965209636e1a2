#include "runtime/src/cpu/loops/isa/arithmetic.h"
#include "runtime/src/cpu/loops/isa/division.h"
#include "runtime/src/cpu/loops/isa/map.h"
#include "runtime/src/cpu/loops/isa/modulus.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

template <class T>
T canonical(T x) {
  if constexpr (FlagLane<T>) {
    return static_cast<Flag>(x != 0);
  } else {
    return x;
  }
}

template <class T>
PartOf<T> real_part(T x) {
  if constexpr (ComplexLane<T>) {
    return x.real;
  } else {
    return canonical(x);
  }
}

template <class T>
PartOf<T> imag_part([[maybe_unused]] T x) {
  if constexpr (ComplexLane<T>) {
    return x.imag;
  } else {
    return 0;
  }
}

template <class T>
T negative(T x) {
  if constexpr (ComplexLane<T>) {
    return {-x.real, -x.imag};
  } else if constexpr (IntegerLane<T>) {
    return subtract(T{0}, x);
  } else {
    return -x;
  }
}

template <class T>
T absolute(T x) {
  if constexpr (FloatLane<T>) {
    return fabs(x);
  } else if constexpr (IntegerLane<T>) {
    return x < 0 ? negative(x) : x;
  } else {
    return canonical(x);
  }
}

template <class T>
T sign(T x) {
  const T zero_or_nan = x == 0 ? T{0} : x;
  const T not_positive = x < 0 ? T{-1} : zero_or_nan;
  return x > 0 ? T{1} : not_positive;
}

template <class T>
Flag is_nan([[maybe_unused]] T x) {
  if constexpr (FloatLane<PartOf<T>>) {
    return __builtin_isunordered(real_part(x), imag_part(x));
  } else {
    return 0;
  }
}

template <class T>
Flag is_finite([[maybe_unused]] T x) {
  if constexpr (FloatLane<PartOf<T>>) {
    return all_of(fabs(real_part(x)) <= greatest<PartOf<T>>,
                  fabs(imag_part(x)) <= greatest<PartOf<T>>);
  } else {
    return 1;
  }
}

Flag logical_not(Flag x) { return static_cast<Flag>(x == 0); }

template <class T>
T divide(T a, T b) {
  return a / b;
}

template <class T>
Flag equal(T a, T b) {
  return all_of(real_part(a) == real_part(b), imag_part(a) == imag_part(b));
}

template <class T>
Flag not_equal(T a, T b) {
  return equal(a, b) ^ 1;
}

template <class T>
T chain_multiply(T a, T b) {
  using Bits = BitsOf<PartOf<T>>;
  const auto unless_zero = [](T x) {
    const bool is_real = imag_part(x) == 0;
    const bool is_imaginary = real_part(x) == 0;
    return (is_real & is_imaginary) == 0 ? ~Bits{0} : Bits{0};
  };
  const auto masked = [mask = unless_zero(a) & unless_zero(b)](PartOf<T> part) {
    return __builtin_bit_cast(PartOf<T>, __builtin_bit_cast(Bits, part) & mask);
  };
  const T product = multiply(a, b);
  if constexpr (ComplexLane<T>) {
    return {masked(product.real), masked(product.imag)};
  } else {
    return masked(product);
  }
}

template <class T>
Flag less(T a, T b) {
  return canonical(a) < canonical(b);
}

template <class T>
Flag less_equal(T a, T b) {
  return canonical(a) <= canonical(b);
}

template <class T>
Complex<T> make_complex(T real, T imag) {
  return {real, imag};
}

template <class T>
T where(Flag condition, T a, T b) {
  if constexpr (ComplexLane<T>) {
    return {where(condition, a.real, b.real), where(condition, a.imag, b.imag)};
  } else {
    return canonical(condition != 0 ? a : b);
  }
}

template <ComplexLane T>
MapLoop find_complex_map(Op op) {
  switch (op) {
    case Op::Abs: return guarded_map<moderate_abs<T>, is_moderate<T>, general_abs<T>>;
    case Op::Sign:
      return guarded_map<moderate_sign<T>, is_moderate_divisor<T>,
                         through_complex128<complex_sign, T>>;
    case Op::Divide:
      return guarded_map<moderate_divide<T>, is_moderate_quotient<T>,
                         through_complex128<complex_divide, T, T>>;
    case Op::Conj: return map<conjugate<T>>;
    default: return nullptr;
  }
}

#define TENFOLD_CASE(primitive, function)                          \
  case Op::primitive:                                              \
    if constexpr (accepts<Op::primitive, T>) return map<function>; \
    break

template <class T>
MapLoop find_real_map(Op op) {
  if constexpr (IntegerLane<T>) {
    if (op == Op::Pow) return map<integer_pow<T>>;
  }
  switch (op) {
    TENFOLD_CASE(Abs, absolute<T>);
    TENFOLD_CASE(Sign, sign<T>);
    TENFOLD_CASE(Divide, divide<T>);
    TENFOLD_CASE(Conj, real_part<T>);
    TENFOLD_CASE(Floor, floor<T>);
    TENFOLD_CASE(Ceil, ceil<T>);
    TENFOLD_CASE(Trunc, trunc<T>);
    TENFOLD_CASE(Round, rint<T>);
    default: break;
  }
  return nullptr;
}

template <class T>
MapLoop find_typed_map(Op op) {
  switch (op) {
    TENFOLD_CASE(Negative, negative<T>);
    TENFOLD_CASE(Real, real_part<T>);
    TENFOLD_CASE(Imag, imag_part<T>);
    TENFOLD_CASE(IsNan, is_nan<T>);
    TENFOLD_CASE(IsFinite, is_finite<T>);
    TENFOLD_CASE(LogicalNot, logical_not);
    TENFOLD_CASE(Add, add<T>);
    TENFOLD_CASE(Subtract, subtract<T>);
    TENFOLD_CASE(Multiply, multiply<T>);
    TENFOLD_CASE(ChainMultiply, chain_multiply<T>);
    TENFOLD_CASE(FloorDivide, floor_divide<T>);
    TENFOLD_CASE(Remainder, floor_remainder<T>);
    TENFOLD_CASE(Maximum, maximum<T>);
    TENFOLD_CASE(Minimum, minimum<T>);
    TENFOLD_CASE(Equal, equal<T>);
    TENFOLD_CASE(NotEqual, not_equal<T>);
    TENFOLD_CASE(Less, less<T>);
    TENFOLD_CASE(LessEqual, less_equal<T>);
    TENFOLD_CASE(LogicalAnd, logical_and);
    TENFOLD_CASE(LogicalOr, logical_or);
    TENFOLD_CASE(MakeComplex, make_complex<T>);
    TENFOLD_CASE(Where, where<T>);
    default: break;
  }
  if constexpr (ComplexLane<T>) {
    return find_complex_map<T>(op);
  } else {
    return find_real_map<T>(op);
  }
}

#undef TENFOLD_CASE

}  // namespace

MapLoop find_map(Op op, DType dtype) {
  const MapLoop loop = visit_lane(dtype, [op]<class T>() { return find_typed_map<T>(op); });
  if (loop != nullptr) return loop;
  const MapLoop elementary = find_elementary(op, dtype);
  return elementary != nullptr ? elementary : find_bitwise(op, dtype);
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
