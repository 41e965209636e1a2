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
  /// `positions` and `names` are each one value or a sequence, which `op` was given as
  /// `<option>_argnums` and `<option>_argnames`. A negative position counts from the last
  /// parameter.
  StaticArguments(const std::string& op, const std::string& option, nb::handle function,
                  nb::handle positions, nb::handle names);
  /// From what `state` gave.
  explicit StaticArguments(const nb::tuple& state);

  nb::tuple state() const;

  /// `count` is the number of positional arguments in the call.
  bool has(std::size_t position, std::size_t count) const;
  bool has(nb::handle name) const;
  const std::vector<int>& positions() const { return positions_; }

 private:
  /// Negative ones remain only for a function that takes any number of arguments.
  std::vector<int> positions_;
  std::vector<std::string> names_;
};

/// The named parameters that can be given by position; none if Python cannot tell.
std::vector<std::string> positional_parameters(nb::handle function);

}  // namespace tenfold::python
