#include <algorithm>
#include <memory>
#include <utility>

#include "graph/src/calls/function_calls.h"
#include "graph/src/control_flow/captures.h"
#include "graph/src/sizes/size_reads.h"
#include "graph/src/tracing/trace.h"
#include "tenfold/detail/flat_control_flow.h"

namespace tenfold {

Tensors detail::checkpoint(const TensorFunction& function, std::span<const Tensor> arguments) {
  Graph body = trace(inputs_like(arguments), function);
  const Tensors operands = lift_shared_captures({&body, 1}, arguments);
  const CallRef call = std::make_shared<CheckpointCall>(std::move(body), false);
  const bool just_runs =
      active_interpreter() == nullptr && std::ranges::none_of(operands, is_taped);
  return bind_call(just_runs ? call : with_sizes_read(call, operands), operands);
}

}  // namespace tenfold
