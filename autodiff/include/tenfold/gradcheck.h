#pragma once

#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

#include "tenfold/detail/flat_gradcheck.h"
#include "tenfold/detail/tree_call.h"

namespace tenfold {
namespace detail {

/// What errors call each tensor of arguments that hold these numbers of them.
std::vector<std::string> name_tensors(const std::vector<std::size_t>& argument_sizes);

}  // namespace detail

/// Checks the derivatives of `function` at `primals`, along random directions, and throws a
/// NumericalError that names the argument, mode and order of the first that is wrong. `primals` is
/// a std::tuple of the arguments; any other tree stands for the only one. Bools, integers and
/// static values are held constant. The function must be smooth near that point.
template <class Function, class Primals>
void gradcheck(Function&& function, const Primals& primals, const GradcheckOptions& options = {}) {
  auto arguments = detail::pass_argument_list<Function>(primals);
  const std::vector<std::string> names = detail::name_tensors(detail::part_sizes(arguments));
  detail::TreeCall call(function, std::move(arguments));
  detail::gradcheck(call.flat(), call.leaves, options, names);
}

}  // namespace tenfold
