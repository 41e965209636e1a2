#pragma once

#include <optional>

#include "tenfold/dim.h"

namespace tenfold {

/// `scale` × a symbol + `rest`, where the scale is an integer and the rest lacks that symbol.
struct LinearSize {
  Dim scale;
  Dim rest;
};

/// Nothing unless `size` has that form in `symbol`.
std::optional<LinearSize> as_linear_in(Dim symbol, Dim size);

}  // namespace tenfold
