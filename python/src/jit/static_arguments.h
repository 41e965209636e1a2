#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "python/src/module.h"

namespace tenfold::python {

/// Which arguments of a function are static, whether they are passed by position or by name.
class StaticArguments {
 public:
  StaticArguments() = default;
  /// Each is one value or a sequence. A negative position counts from the last parameter.
  StaticArguments(nb::handle function, nb::handle positions, nb::handle names);

  /// `count` is the number of positional arguments in the call.
  bool has(std::size_t position, std::size_t count) const;
  bool has(nb::handle name) const;

 private:
  /// Negative ones remain only for a function that takes any number of arguments.
  std::vector<int> positions_;
  std::vector<std::string> names_;
};

}  // namespace tenfold::python
