#pragma once

#include <optional>

#include "runtime/src/core/sizes.h"

namespace tenfold {

/// What is left to check of a constraint at these sizes, or nothing if it surely holds. If it
/// cannot, that is a ShapeError which names the op, the symbols and their values.
std::optional<Constraint> substituted(const Constraint& constraint, const Substitution& sizes);

}  // namespace tenfold
