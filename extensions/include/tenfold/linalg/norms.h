#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/tensor.h"

// Norms are real, and overflow or underflow only if the result does. Where a norm is 0 its
// derivative is taken to be 0. The largest of no elements is 0, and the least is infinite.

namespace tenfold::linalg {

struct VectorNormOptions {
  Axes axes = Axes::all();
  bool keepdims = false;
  /// (Σ |x|^ord)^(1 / ord). ±infinity give the largest and the least |x|, and 0 counts the elements
  /// that are not zero.
  double ord = 2;
};

Tensor vector_norm(const Tensor& x, const VectorNormOptions& options = {});

/// A number or one of the two names, as in `{.ord = 2}` and `{.ord = NormOrder::Nuclear}`.
struct NormOrder {
  enum Kind : std::uint8_t { Number, Frobenius, Nuclear };

  NormOrder(Kind name) : kind(name) {}
  NormOrder(double value) : kind(Number), number(value) {}

  Kind kind;
  double number = 0;
};

struct MatrixNormOptions {
  bool keepdims = false;
  /// 1, 2 and infinity give the largest column sum, singular value and row sum, and their negatives
  /// the least.
  NormOrder ord = NormOrder::Frobenius;
};

Tensor matrix_norm(const Tensor& a, const MatrixNormOptions& options = {});

struct NormOptions {
  std::optional<NormOrder> ord = {};
  Axes axes = Axes::all();
  bool keepdims = false;
};

/// NumPy's: a vector norm over one axis, or a matrix norm over two. With no `ord` it is the
/// Euclidean norm, over any number of axes.
Tensor norm(const Tensor& x, const NormOptions& options = {});

}  // namespace tenfold::linalg
