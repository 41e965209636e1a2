#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "einsum/src/notation/network.h"
#include "einsum/src/notation/notation.h"
#include "einsum/src/order/sliced_tree.h"
#include "tenfold/dimension_numbers.h"
#include "tenfold/semiring.h"
#include "tenfold/tensor.h"

// Each AxisList here is the argument of one op, and is empty if that op is not needed.

namespace tenfold::contraction {

/// How a node is read, in the order in which the ops apply.
struct Read {
  Node node = 0;
  // These three are for operands alone.
  AxisList squeezed;
  /// The argument of the Diagonal primitive.
  AxisList diagonal;
  AxisList summed;
  AxisList permutation;
  /// Where axes of extent 1 are added.
  AxisList expanded;
};

/// A dot_general, or else a product with broadcasting.
struct Step {
  Read lhs;
  Read rhs;
  std::optional<DotDimensions> dot;
};

/// Two axes of the result that have one label.
struct Repeat {
  int first = 0;
  int again = 0;
};

/// An axis that has one of the labels which are sliced.
struct Cut {
  int axis = 0;
  /// Its place among them.
  int label = 0;
};

struct Slices {
  /// Of the sliced labels: first those of the result, and then those that are summed.
  Shape extents;
  /// The axis of the result that has each of the first kind.
  AxisList result_axes;
  /// That of one slice's result.
  Shape result_shape;
  /// For each operand.
  std::vector<std::vector<Cut>> cuts;
  /// For each node, whether it differs between slices.
  std::vector<bool> varies;
};

/// An einsum as a list of ops, for any dtype. Step i makes the node i places after the operands.
struct Program {
  /// If a label's extent is 0, the result is zeros of this shape, whatever the operands hold.
  std::optional<Shape> zeros;
  std::vector<Step> steps;
  /// The second axis of a repeat has extent 1 when the result is read.
  Read result;
  std::vector<Repeat> repeats;
  /// If there are any, the reads and steps are those of one slice, whose cut axes have extent 1.
  std::optional<Slices> slices;
  /// Those of the network.
  Assumptions assumptions;
};

/// Throws ShapeError if an intermediate has too many axes.
Program make_program(const Notation& notation, const Network& network, const SlicedTree& sliced);

/// About how much memory it takes.
std::size_t byte_count(const Program& program);

/// The operands have the shapes that the program was made for.
Tensor run(const Program& program, std::span<const Tensor> operands);
Tensor run_over(const Semiring& semiring, const Program& program, std::span<const Tensor> operands);
ScaledTensor run_scaled(const Program& program, std::span<const Tensor> operands);

}  // namespace tenfold::contraction
