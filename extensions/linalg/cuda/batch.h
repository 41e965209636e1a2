#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "extensions/linalg/ops/failures.h"
#include "tenfold/extension.h"

// Tensors here have the whole batch along axis 0. A vector of bools has one for each item.

namespace tenfold::linalg::cuda {

using ops::Outcome;

/// Matrices whose elements can be squared without overflow or underflow.
struct Scaled {
  Tensor matrices;
  /// The powers of two that they were divided by, if any was, in a shape that broadcasts to theirs.
  Tensor factors;

  /// For a result that is proportional to the matrices: of their rank, or a vector for each.
  Tensor restored(const Tensor& result) const;
};

/// The matrices of one run of a kernel, and which of them have failed.
class Batch {
 public:
  /// Throws UnsupportedError if a matrix is too large for the libraries.
  explicit Batch(const CudaKernelContext& context);

  /// Whether operand 0 has no elements, and so no library may be called.
  bool is_empty() const;
  /// Gives the results for such an operand.
  void finish_empty() const;

  /// An operand that has `rank` axes after those of the batch.
  Tensor operand(int position, int rank = 2) const;

  /// Fails those of `a` that are not finite, and gives it with identities in their place.
  Tensor finite(const Tensor& a);
  /// The same, with a scale for what each reduction over `axes` covers.
  Scaled finite_and_scaled(const Tensor& a, const Axes& axes = {1, 2});

  /// Throws NumericalError if any has failed, unless the op is to give NaN.
  void fail(const std::vector<bool>& failed, Outcome reason);
  /// `a` with identities in place of the matrices that have failed.
  Tensor without_failures(const Tensor& a) const;

  /// Takes at least as many results as the op has.
  void finish(const std::vector<Tensor>& results) const;

 private:
  /// The size of the largest elements over `axes`, which stay, on the CPU.
  Tensor screen(const Tensor& a, const Axes& axes);
  Tensor where_failed(const Tensor& replacement, const Tensor& x) const;

  const CudaKernelContext& context_;
  int batch_rank_;
  std::int64_t count_ = 1;
  /// Empty while none has.
  std::vector<bool> failed_;
};

/// (a + aᴴ) / 2, which is finite just where `a` is.
Tensor hermitian_part(const Tensor& a);

/// Whether each item of these results holds something that is not finite, or has a status other
/// than 0, if `statuses` is defined. The libraries do not report all their failures.
std::vector<bool> find_failures(const std::vector<Tensor>& results, const Tensor& statuses = {});

struct Attempt {
  std::vector<Tensor> results;
  std::vector<bool> failed;
};

/// Tries `method(a, true)`, which uses a batched function, if `is_batched`. What is left or has
/// failed goes to `method(matrices, false)`, which makes a call for each, and is more robust.
Attempt attempt(const Tensor& a, bool is_batched,
                const std::function<Attempt(const Tensor&, bool is_batched)>& method);

}  // namespace tenfold::linalg::cuda
