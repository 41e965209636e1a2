#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "einsum/src/notation/notation.h"
#include "tenfold/shape.h"

namespace tenfold::contraction {

/// Labels are numbered from 0, and each axis of an ellipsis has one.
using Label = int;
using Labels = std::vector<Label>;

/// The label of an axis of extent 1 that takes no part in the contraction.
inline constexpr Label unit_axis = -1;

/// What only the values of symbols can decide.
struct Assumptions {
  /// Pairs of extents that share a label.
  std::vector<std::pair<Dim, Dim>> equal;
  /// An extent that is at most 1, and that of its label, to which it is repeated.
  std::vector<std::pair<Dim, Dim>> broadcast;
};

/// An equation applied to shapes.
struct Network {
  /// The label of each axis of each operand, and of the result. Every label of the result but
  /// `unit_axis` is in some operand.
  std::vector<Labels> inputs;
  Labels output;
  /// Of each label.
  std::vector<Dim> extents;
  std::vector<std::string> names;
  Assumptions assumptions;
};

/// Throws ShapeError if the shapes do not fit, and ArgumentError if no shapes could.
Network make_network(const Notation& notation, std::span<const Shape> shapes, bool strict);

Shape result_shape(const Network& network);

/// The network of operands that are cut to one value of each of these labels.
Network one_slice(Network network, const Labels& sliced);

/// Each label but `unit_axis` once, in the order of first appearance.
Labels distinct_labels(const Labels& axes);

/// Where `label` first is in `axes`, or their number if it is not there.
int position(const Labels& axes, Label label);

}  // namespace tenfold::contraction
