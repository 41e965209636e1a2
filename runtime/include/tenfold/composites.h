#pragma once

#include <optional>

#include "tenfold/operand.h"
#include "tenfold/reductions.h"
#include "tenfold/tensor.h"

// Functions of real numbers that stay right at sizes where their textbook formulas overflow.
// Integers and bools give float64, and complex numbers are a DTypeError.

namespace tenfold {

/// 1 / (1 + exp(-x)).
Tensor sigmoid(const Tensor& x);
/// x sigmoid(x).
Tensor silu(const Tensor& x);
/// log(1 + exp(x)).
Tensor softplus(const Tensor& x);
/// log(exp(a) + exp(b)).
Tensor logaddexp(const Operand& a, const Operand& b);
/// x Φ(x), for the normal distribution function Φ. Below 0 its error grows as 2x² ULP.
Tensor gelu(const Tensor& x);
/// x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2.
Tensor gelu_tanh(const Tensor& x);

/// log(sum(exp(x))). It is -inf for no elements, or for nothing but -inf.
Tensor logsumexp(const Tensor& x, const Axes& axes = Axes::all(),
                 const ReduceOptions& options = {});

/// exp(x) / sum(exp(x)), and its logarithm. A row that holds NaN or +inf, or only -inf, is NaN.
Tensor softmax(const Tensor& x, const Axes& axes = -1);
Tensor log_softmax(const Tensor& x, const Axes& axes = -1);

/// The same over the elements where the bool `mask`, which broadcasts to the shape of `x`, is true.
/// The others, whatever they hold, affect nothing and give 0 (its logarithm, -inf), even if that is
/// the whole row.
Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Axes& axes = -1);
Tensor masked_log_softmax(const Tensor& x, const Tensor& mask, const Axes& axes = -1);

struct NormalizeOptions {
  Axes axes = -1;
  /// The result is multiplied by `weight`, and then `bias` is added. Both broadcast.
  std::optional<Tensor> weight = {};
  std::optional<Tensor> bias = {};
  double epsilon = 1e-5;
};

/// (x - mean(x)) / sqrt(variance(x) + epsilon), where the variance divides by the count.
Tensor layer_norm(const Tensor& x, const NormalizeOptions& options = {});
/// x / sqrt(mean(x²) + epsilon).
Tensor rms_norm(const Tensor& x, const NormalizeOptions& options = {});

}  // namespace tenfold
