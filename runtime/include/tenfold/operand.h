#pragma once

#include <concepts>

#include "tenfold/scalar.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A parameter that takes a tensor or a plain number. It refers to the tensor without holding it,
/// so it must not outlive the call that it is made for.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <std::convertible_to<Scalar> Number>
  Operand(const Number& number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  /// The tensor, given `is_tensor()`.
  const Tensor& tensor() const { return *tensor_; }
  /// The number, given `!is_tensor()`.
  const Scalar& scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

}  // namespace tenfold
