#include <string>

#include "graph/src/ir/print.h"
#include "graph/src/tracing/trace.h"
#include "tenfold/detail/flat_control_flow.h"

namespace tenfold {

std::string detail::graph_text(const TensorFunction& function, std::span<const Tensor> arguments) {
  return to_string(trace(inputs_like(arguments), function));
}

}  // namespace tenfold
