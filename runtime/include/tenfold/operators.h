#pragma once

#include <concepts>
#include <cstdint>

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Each operator means what the function in elementwise.h does, with one difference: arithmetic on
// nothing but weak tensors and plain numbers gives a weak tensor, as it would give a plain number.
// `&`, `|`, `^`, `~`, `<<` and `>>` are the bitwise functions.
//
// `x += v` gives the handle `x` a new value of the same shape and dtype, and all other handles and
// views keep the old one. It writes in place only if nothing else can see the buffer. `v` must
// broadcast to the shape of `x`, and the result must not be of a higher kind than `x` is. If it
// throws, `x` is unchanged. A weak `x` stands for a plain number, so it simply becomes `x + v`.

namespace tenfold {

/// What the operators are made of, for language bindings. It is not a stable interface.
namespace detail {

enum class Operator : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Remainder,
  Pow,
  LeftShift,
  RightShift,
  // The rest are not arithmetic.
  And,
  Or,
  Xor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};

/// `a op b`.
Tensor apply_operator(Operator op, const Operand& a, const Operand& b);

/// `x op= value`.
Tensor& update_by_operator(Operator op, Tensor& x, const Operand& value);
/// `result`, weak if `x` is, for what Python's own numbers can do: `abs`, `real` and `imag`.
Tensor as_weak_as(const Tensor& result, const Tensor& x);

/// One is a tensor, and the other a tensor or a number.
template <class A, class B>
concept TensorOperands =
    (std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&
    std::convertible_to<const A&, Operand> && std::convertible_to<const B&, Operand>;

}  // namespace detail

#define TENFOLD_OPERATOR(symbol, enumerator)                           \
  template <class A, class B>                                          \
    requires detail::TensorOperands<A, B>                              \
  Tensor operator symbol(const A& a, const B& b) {                     \
    return detail::apply_operator(detail::Operator::enumerator, a, b); \
  }
#define TENFOLD_UPDATING_OPERATOR(symbol, enumerator)                          \
  TENFOLD_OPERATOR(symbol, enumerator)                                         \
  inline Tensor& operator symbol## = (Tensor & x, const Operand& value) {      \
    return detail::update_by_operator(detail::Operator::enumerator, x, value); \
  }

TENFOLD_UPDATING_OPERATOR(+, Add)
TENFOLD_UPDATING_OPERATOR(-, Subtract)
TENFOLD_UPDATING_OPERATOR(*, Multiply)
TENFOLD_UPDATING_OPERATOR(/, Divide)
TENFOLD_UPDATING_OPERATOR(%, Remainder)
TENFOLD_UPDATING_OPERATOR(<<, LeftShift)
TENFOLD_UPDATING_OPERATOR(>>, RightShift)
TENFOLD_UPDATING_OPERATOR(&, And)
TENFOLD_UPDATING_OPERATOR(|, Or)
TENFOLD_UPDATING_OPERATOR(^, Xor)
TENFOLD_OPERATOR(==, Equal)
TENFOLD_OPERATOR(!=, NotEqual)
TENFOLD_OPERATOR(<, Less)
TENFOLD_OPERATOR(<=, LessEqual)
TENFOLD_OPERATOR(>, Greater)
TENFOLD_OPERATOR(>=, GreaterEqual)

#undef TENFOLD_UPDATING_OPERATOR
#undef TENFOLD_OPERATOR

Tensor operator+(const Tensor& x);
Tensor operator-(const Tensor& x);
Tensor operator~(const Tensor& x);
/// `logical_not(x)`.
Tensor operator!(const Tensor& x);

}  // namespace tenfold
