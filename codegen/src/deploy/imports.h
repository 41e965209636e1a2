#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenfold {

/// What a shared library needs of others.
struct Imports {
  std::vector<std::string> libraries;
  /// Those that it cannot do without.
  std::vector<std::string> symbols;
  /// Whether it names folders to search, or versions of symbols.
  bool is_tied_to_the_build = false;
};

Imports imports_of(std::string_view library);

/// Throws InternalError if a kernel's library needs more than lasting_convention.h allows, since
/// later releases could not load it.
void check_imports(std::string_view library);

}  // namespace tenfold
