#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "tenfold/shape.h"
#include "tenfold/tensor.h"

// How the arguments of a compiled program lie in memory. One that is dense in some order of its
// axes, as a transposed or column-major one is, is read where it lies.

namespace tenfold {

/// For each argument, its axes from the outermost to the innermost, or none for row-major order.
/// The whole list is empty if they are all row-major.
using AxisOrders = std::vector<AxisList>;

/// An argument that is dense in no order counts as row-major, and must be copied.
AxisOrders orders_of(std::span<const Tensor> arguments);

/// Whether a program for `orders` serves arguments that have the orders `wanted`. An empty argument
/// lies in every order.
bool orders_serve(const AxisOrders& orders, const AxisOrders& wanted,
                  std::span<const Tensor> arguments);

/// Those of these arguments that are row-major, as results are, and so can give them their memory.
std::vector<int> row_major_among(std::vector<int> numbers, const AxisOrders& orders);

/// For `ScheduleOptions::input_strides`.
std::vector<Shape> strides_for(const Graph& graph, const AxisOrders& orders);

}  // namespace tenfold
