#pragma once

#include <optional>
#include <string_view>

#include "tenfold/dtype.h"

namespace tenfold {

/// Whether this is the number of a built-in or a registered dtype.
bool is_dtype(DType dtype);

/// The built-in dtype of this name, as in "uint8".
std::optional<DType> find_built_in_dtype(std::string_view name);

/// The built-in or registered dtype of this name.
std::optional<DType> find_dtype(std::string_view name);

}  // namespace tenfold
