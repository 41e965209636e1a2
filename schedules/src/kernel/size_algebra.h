#pragma once

#include <compare>
#include <optional>

#include "runtime/src/core/sizes.h"

// What index maps ask of sizes beyond Dim's own arithmetic.

namespace tenfold {

/// The q with `a == q * b` whatever the symbols are. `b` is not 0.
std::optional<Dim> cofactor(Dim a, Dim b);

Dim magnitude(Dim size);

/// An order of expressions that is the same in every process.
std::strong_ordering compare_forms(Dim a, Dim b);

}  // namespace tenfold
