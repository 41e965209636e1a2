#include <memory>
#include <utility>

#include "graph/src/calls/function_calls.h"
#include "graph/src/control_flow/captures.h"
#include "graph/src/tracing/trace.h"
#include "tenfold/flat_control_flow.h"

namespace tenfold {

Tensors detail::checkpoint(const TensorFunction& function, std::span<const Tensor> arguments) {
  Graph body = trace(inputs_like(arguments), function);
  const Tensors operands = lift_shared_captures({&body, 1}, arguments);
  return bind_call(std::make_shared<CheckpointCall>(std::move(body), false), operands);
}

}  // namespace tenfold
