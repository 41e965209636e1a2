#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/src/executable/executable_data.h"
#include "runtime/src/executable/size_binding.h"

namespace tenfold {

/// Runs an Executable that has several phases. Each is an Executable of its own, which is told the
/// value of a symbol by a further argument of the type bool[symbol, 0]. So it is specialised,
/// linked and cached as one with symbolic inputs is. Any number of threads may use one.
class PhaseSequence {
 public:
  /// Both must outlive it.
  PhaseSequence(const ExecutableData& data, const SizeBinding& binding);

  /// As `execute`.
  std::vector<Tensor> run(std::span<const Tensor> arguments) const;

 private:
  struct Link {
    Executable executable;
    /// The place in `symbols_` of each of the phase's own.
    std::vector<std::size_t> symbols = {};
    /// The values that no later phase reads.
    std::vector<int> last_uses = {};
  };

  /// A tensor for each symbol of the inputs.
  std::vector<Tensor> input_sizes(std::span<const Tensor> arguments) const;
  /// Throws ShapeError if a constraint of the phase fails at these sizes.
  void check_constraints(std::size_t phase, std::span<const Tensor> sizes) const;

  const ExecutableData& data_;
  const SizeBinding& binding_;
  /// Those of the inputs, and then those that each phase reads.
  std::vector<Dim> symbols_;
  /// For each symbol of the inputs, an input and an axis whose extent is just that, if any.
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> extents_;
  std::vector<Link> links_;
};

/// Throws UnsupportedError if an output's shape has a symbol that is not among `known`.
void check_shapes_are_known(const std::vector<TensorType>& outputs, const std::vector<Dim>& known);

}  // namespace tenfold
