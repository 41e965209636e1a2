#pragma once

#include <string_view>

#include "runtime/src/core/tensor_type.h"

// Questions about sizes that shape rules and public ops share. Errors are in the name of `op`.

namespace tenfold {

/// False if the relation cannot hold. If that depends on symbols, the active interpreter takes it
/// as a constraint and the answer is true; with no interpreter, it is a ShapeError.
bool assume_equal(std::string_view op, Dim left, Dim right);
bool assume_less_equal(std::string_view op, Dim left, Dim right);
/// The same for an extent that is `to` or can be repeated to it.
bool assume_broadcasts(std::string_view op, Dim from, Dim to);

/// Throws ShapeError unless the rank is at most `max_rank`, no extent is negative, and the size in
/// bytes fits in 64 bits. Empty axes count as 1 for that, so that no stride can overflow.
void check_size(std::string_view op, const TensorType& type);

/// The shape that NumPy's broadcasting gives, in which only an extent that is surely at most 1
/// stretches.
Shape broadcast_shape(std::string_view op, const Shape& a, const Shape& b);

/// Throws ShapeError unless `from` broadcasts to exactly `to`.
void check_broadcasts_to(std::string_view op, const Shape& from, const Shape& to);

enum class AxisOrder : std::uint8_t { Any, Ascending };

/// Throws ShapeError unless `axes`, which the message calls `what`, are distinct and in [0, rank).
void check_axes(std::string_view op, std::string_view what, const AxisList& axes, int rank,
                AxisOrder order = AxisOrder::Any);

/// True if some extent is known to be 0.
inline bool is_empty(const Shape& shape) { return shape.contains(0); }

}  // namespace tenfold
