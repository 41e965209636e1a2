#include "tenfold/traced_graph.h"

#include "graph/src/files/traced_graph_data.h"
#include "graph/src/ir/print.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

std::vector<Spec> specs_of(const std::vector<TensorType>& types) {
  std::vector<Spec> specs;
  specs.reserve(types.size());
  for (const auto& [dtype, shape, device] : types) specs.push_back({dtype, shape, device});
  return specs;
}

/// A number takes the dtype of its input if an op on the two would have that dtype.
Tensor fitted(const Tensor& argument, const TensorType& input, std::size_t number) {
  Tensor x = argument;
  if (x.is_weak() && kind(x.dtype()) <= kind(input.dtype)) {
    x = astype(with_weakness(x, false), input.dtype).to(input.device);
  }
  const TensorType& given = type_of(x);
  const auto describe = [&] {
    return fmt::format("TracedGraph: input {} is {}, but was given {}", number, to_string(input),
                       to_string(given));
  };
  if (given.dtype != input.dtype) fail<DTypeError>("{}; convert it with astype()", describe());
  if (given.rank() != input.rank()) fail<ShapeError>("{}", describe());
  if (given.device != input.device) {
    fail<DeviceError>("{} on {}; move it with to({})", describe(), given.device, input.device);
  }
  return x;
}

}  // namespace

const detail::TracedGraphData& data_of(const TracedGraph& graph) { return *graph.data_; }

TracedGraph make_traced_graph(Graph graph, std::vector<int> donated, std::string trees) {
  return TracedGraph(std::make_shared<const detail::TracedGraphData>(detail::TracedGraphData{
      std::make_shared<const Graph>(std::move(graph)), std::move(donated), std::move(trees)}));
}

std::vector<Spec> TracedGraph::inputs() const { return specs_of(input_types(*data_->graph)); }
std::vector<Spec> TracedGraph::outputs() const { return specs_of(output_types(*data_->graph)); }

std::vector<Tensor> TracedGraph::operator()(std::span<const Tensor> arguments) const {
  const Graph& graph = *data_->graph;
  if (std::ssize(arguments) != graph.input_count) {
    fail<ArgumentError>("TracedGraph: it takes {} tensor(s), but was given {}", graph.input_count,
                        arguments.size());
  }
  Tensors operands;
  for (NodeId id = 0; id < graph.input_count; ++id) {
    operands.push_back(fitted(arguments[id], graph[id].type, id));
  }
  return as_results(replay_with_sizes(graph, operands));
}

std::string to_string(const TracedGraph& graph) { return to_string(*data_of(graph).graph); }

const std::string& detail::trees_of(const TracedGraph& graph) { return data_of(graph).trees; }

TracedGraph detail::with_trees(const TracedGraph& graph, std::string trees) {
  TracedGraphData data = data_of(graph);
  data.trees = std::move(trees);
  return TracedGraph(std::make_shared<const TracedGraphData>(std::move(data)));
}

}  // namespace tenfold
