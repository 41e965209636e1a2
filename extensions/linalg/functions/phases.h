#pragma once

#include "tenfold/tensor.h"

namespace tenfold::linalg {

/// The phase of the largest element of each column, as a row. Of elements that are equally large
/// but for rounding the first counts, so that rounding does not choose the sign.
Tensor phases_of_columns(const Tensor& a);

}  // namespace tenfold::linalg
