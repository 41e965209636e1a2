#pragma once

#include "runtime/src/core/layout.h"

// Whether elements share memory. The exact question is a knapsack problem, so these may say yes of
// some unusual layouts that only interleave.

namespace tenfold::outputs {

bool may_overlap_itself(const ArrayRef& array);

/// For arrays of one device. Blocks of one matrix that share no element are known to be apart.
bool may_overlap(const ArrayRef& a, const ArrayRef& b);

/// True if each element of one is the element of the other at the same index.
bool is_same_array(const ArrayRef& a, const ArrayRef& b);

}  // namespace tenfold::outputs
