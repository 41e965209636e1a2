#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "tenfold/linalg/krylov.h"

namespace tenfold::linalg::krylov {

using Tensors = std::vector<Tensor>;

/// A linear function of flat vectors that captures nothing. What varies is among its parameters, so
/// a derivative rule may keep it.
struct ClosedOperator {
  std::function<Tensor(std::span<const Tensor> parameters, const Tensor& x)> apply = {};
  std::size_t parameter_count = 0;

  /// It refers to this and to `parameters`.
  LinearOperator at(std::span<const Tensor> parameters) const;

  ClosedOperator adjoint() const;

  /// The gradient of Re(yᴴ a x) in each parameter; it is not defined for bools and integers.
  Tensors parameter_gradients(std::span<const Tensor> parameters, const Tensor& x,
                              const Tensor& y) const;
};

struct TracedOperator {
  ClosedOperator closed;
  Tensors parameters;
  /// That of the vectors, which is wider than the example's if the operator's results are.
  DType dtype = float64;
};

/// `a` for vectors like `example`. `what` names it in errors.
TracedOperator trace_operator(std::string_view caller, std::string_view what,
                              const LinearOperator& a, const Tensor& example);

Tensor flattened(const Tensor& x, DType dtype);

}  // namespace tenfold::linalg::krylov
