#include "codegen/src/jit/graph_origin.h"

#include <utility>

#include "codegen/src/jit/planning.h"
#include "codegen/src/jit/runner.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/executable/size_binding.h"

namespace tenfold {
namespace {

/// Under a transform an Executable is a jitted function, whose derivatives are compiled in turn.
class GraphOrigin final : public ExecutableOrigin {
 public:
  explicit GraphOrigin(Graph graph)
      : call_(std::make_shared<JitCall>(std::move(graph), jit_compiler(false))) {}

  const Graph& graph() const { return static_cast<const JitCall&>(*call_).body(); }

  std::vector<Tensor> call_transformed(std::span<const Tensor> arguments) const override {
    const Interpreter* const interpreter = active_interpreter();
    if (interpreter != nullptr && interpreter->is_staging()) {
      return replay_with_sizes(graph(), arguments);
    }
    binding_.bind(arguments);
    return bind_call(call_, arguments);
  }

 private:
  CallRef call_;
  SizeBinding binding_{input_types(graph()), graph().constraints, "Executable"};
};

}  // namespace

Executable compile_graph(Graph traced, std::vector<int> donated) {
  auto origin = std::make_shared<const GraphOrigin>(std::move(traced));
  ExecutableData data = build_executable(origin->graph(), {.donated = std::move(donated)});
  data.origin = std::move(origin);
  return make_executable(std::move(data));
}

const Graph* traced_graph_of(const Executable& executable) {
  const auto* const origin = dynamic_cast<const GraphOrigin*>(data_of(executable).origin.get());
  return origin == nullptr ? nullptr : &origin->graph();
}

}  // namespace tenfold
