#pragma once

#include "runtime/src/core/dim_polynomial.h"

namespace tenfold::symbolic {

/// Tries to show that a polynomial is at least 0 by putting bounds in place of atoms, one at a
/// time. It is sound but not complete.
bool bounds_show_nonnegative(const Polynomial& polynomial);

}  // namespace tenfold::symbolic
