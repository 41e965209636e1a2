#pragma once

#include <concepts>

#include "tenfold/scalar.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A size as a value: a weak int64 of rank 0, which promotes as a plain integer does. A symbolic
/// size has a value only in traced code.
Tensor size_value(Dim size);

/// A parameter that takes a tensor, a plain number or a size. It refers to the tensor without
/// holding it, so it must not outlive the call that it is made for. To keep one, use OwnedOperand.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <std::convertible_to<Scalar> Number>
  Operand(const Number& number) : scalar_(number) {}
  /// A size, as in `sum(x) / x.shape()[0]`. `room` holds the value of a symbolic one for the call.
  template <std::same_as<Dim> Size>
  Operand(Size size, Tensor&& room = Tensor()) {
    if (size.is_static()) {
      scalar_ = size.value();
    } else {
      room = size_value(size);
      tensor_ = &room;
    }
  }

  bool is_tensor() const { return tensor_ != nullptr; }
  /// The tensor, given `is_tensor()`.
  const Tensor& tensor() const { return *tensor_; }
  /// The number, given `!is_tensor()`.
  const Scalar& scalar() const { return scalar_; }

 private:
  friend class OwnedOperand;

  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

/// An Operand that holds its tensor, for options and containers, which may outlive an expression.
class OwnedOperand : public Operand {
 public:
  OwnedOperand(const Operand& operand) : Operand(operand) { hold(); }
  template <class Value>
    requires(std::convertible_to<const Value&, Operand> && !std::derived_from<Value, Operand>)
  OwnedOperand(const Value& value) : OwnedOperand(Operand(value)) {}
  OwnedOperand(const OwnedOperand& other) : Operand(other) { hold(); }

  OwnedOperand& operator=(const OwnedOperand& other) {
    if (this != &other) {
      Operand::operator=(other);
      hold();
    }
    return *this;
  }

 private:
  void hold() {
    held_ = is_tensor() ? tensor() : Tensor();
    if (is_tensor()) tensor_ = &held_;
  }

  Tensor held_;
};

}  // namespace tenfold
