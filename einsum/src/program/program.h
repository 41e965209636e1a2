#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "einsum/src/notation/network.h"
#include "einsum/src/notation/notation.h"
#include "einsum/src/order/contraction_tree.h"
#include "tenfold/dimension_numbers.h"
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

/// An einsum as a list of ops, for any dtype. Step i makes the node i places after the operands.
struct Program {
  /// If a label's extent is 0, the result is zeros of this shape, whatever the operands hold.
  std::optional<Shape> zeros;
  std::vector<Step> steps;
  /// The second axis of a repeat has extent 1 when the result is read.
  Read result;
  std::vector<Repeat> repeats;
  /// Those of the network.
  std::vector<std::pair<Dim, Dim>> equalities;
};

/// Throws ShapeError if an intermediate has too many axes.
Program make_program(const Notation& notation, const Network& network, const ContractionTree& tree);

/// About how much memory it takes.
std::size_t byte_count(const Program& program);

/// The operands have the shapes that the program was made for.
Tensor run(const Program& program, std::span<const Tensor> operands);

}  // namespace tenfold::contraction
