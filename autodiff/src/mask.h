#pragma once

#include "tenfold/inline_vector.h"

namespace tenfold {

/// A flag for each operand or result.
using Mask = InlineVector<bool>;

}  // namespace tenfold
