#include "tenfold/detail/closure.h"

#include <memory>
#include <utility>

#include "graph/src/control_flow/captures.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/trace.h"

namespace tenfold::detail {

ClosedFunction close_over_captures(const TensorFunction& function,
                                   std::span<const Tensor> arguments) {
  Graph graph = trace(inputs_like(arguments), function);
  Tensors captures = lift_shared_captures({&graph, 1}, {});
  return {[body = std::make_shared<const Graph>(std::move(graph))](std::span<const Tensor> all) {
            return replay_with_sizes(*body, all);
          },
          std::move(captures)};
}

}  // namespace tenfold::detail
