#pragma once

#include <string>

#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/detail/tree_call.h"

namespace tenfold {

/// The ops that `function` applies to such arguments, as text for people to read. Transforms have
/// been carried out, but nothing is optimised, compiled or run. It takes what `jit` takes.
template <class Function, class... Arguments>
std::string graph_of(Function&& function, const Arguments&... arguments) {
  detail::TreeCall call(function, detail::pass_arguments<Function>(arguments...));
  return detail::graph_text(call.flat(), call.leaves);
}

}  // namespace tenfold
