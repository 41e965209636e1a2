#pragma once

#include "tenfold/extension.h"

namespace tenfold::tropical {

/// For floats a and b of shapes [batch, m, k] and [batch, k, n], the first position along k at
/// which a + b is NaN or else greatest, as int64 of shape [batch, m, n].
const Extension& winners();

}  // namespace tenfold::tropical
