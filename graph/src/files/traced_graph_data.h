#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/src/ir/graph.h"
#include "tenfold/traced_graph.h"

namespace tenfold {

struct detail::TracedGraphData {
  /// It captures nothing.
  std::shared_ptr<const Graph> graph;
  /// Numbers of inputs, ascending.
  std::vector<int> donated = {};
  std::string trees = {};
};

const detail::TracedGraphData& data_of(const TracedGraph& graph);

TracedGraph make_traced_graph(Graph graph, std::vector<int> donated, std::string trees = {});

}  // namespace tenfold
