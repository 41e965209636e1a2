#pragma once

#include <string_view>

namespace tenfold {

/// Throws InternalError if a kernel's library needs more than lasting_convention.h allows, since
/// later releases could not load it.
void check_imports(std::string_view library);

}  // namespace tenfold
