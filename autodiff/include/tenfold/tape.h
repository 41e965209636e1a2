#pragma once

#include <optional>

#include "tenfold/tensor.h"

// The tape records what is computed from the tensors that `requires_grad_` has made leaves, so that
// `backward` can add a result's gradient to each leaf's `grad`. Copies of a leaf's handle are the
// same leaf. Only floats and complex numbers are recorded, and only outside transforms: to the
// tape, a jitted function is one op.

namespace tenfold {

struct BackwardOptions {
  /// The cotangent of the tensor, of its shape. Without it, that must be one real number.
  std::optional<Tensor> seed = {};
  /// Whether the tape keeps its saved values for another sweep. By default it frees each as soon as
  /// it has been used, unless `create_graph` is set.
  std::optional<bool> retain_graph = {};
  /// Whether the sweep is recorded too, so that the gradients can be differentiated in turn.
  bool create_graph = false;
};

/// Whether the tape records this thread's ops.
bool is_grad_enabled();

/// Stops this thread's tape from recording for as long as it lives. A transform that is called
/// meanwhile still differentiates. Inside one, where it could hold nothing constant, making a
/// NoGrad throws ArgumentError.
class [[nodiscard]] NoGrad {
 public:
  NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_enabled_;
};

/// For `const auto paused = no_grad();`.
inline NoGrad no_grad() { return {}; }

/// For language bindings. It is not a stable interface.
namespace detail {

/// The two halves of a NoGrad. The first gives the setting that the second puts back.
bool pause_tape();
void resume_tape(bool was_enabled);

bool is_tape_leaf(const Tensor& x);

/// `x = value` as an update of the same dtype and shape: a leaf stays one, or refuses.
void replace_value(Tensor& x, const Tensor& value);

}  // namespace detail
}  // namespace tenfold
