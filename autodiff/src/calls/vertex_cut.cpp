#include "autodiff/src/calls/vertex_cut.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <cstddef>

// Each vertex becomes an arc of its weight, from an entry to an exit, and the cut is read off a
// maximum flow.

namespace tenfold {
namespace {

using ArcId =
    boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;

struct Arc {
  std::int64_t capacity = 0;
  std::int64_t spare = 0;
  ArcId opposite = {};
};

using Network =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc>;

constexpr std::size_t source = 0;
constexpr std::size_t sink = 1;
std::size_t entry_of(std::size_t vertex) { return (2 * vertex) + 2; }
std::size_t exit_of(std::size_t vertex) { return (2 * vertex) + 3; }

void connect(Network& network, std::size_t from, std::size_t to, std::int64_t capacity) {
  const ArcId there = boost::add_edge(from, to, Arc{capacity}, network).first;
  const ArcId back = boost::add_edge(to, from, Arc{.opposite = there}, network).first;
  network[there].opposite = back;
}

std::vector<bool> find_sink_side(const Network& network) {
  std::vector<bool> reaches(boost::num_vertices(network));
  reaches[sink] = true;
  for (std::vector<std::size_t> waiting{sink}; !waiting.empty();) {
    const std::size_t to = waiting.back();
    waiting.pop_back();
    for (const ArcId back : boost::make_iterator_range(boost::out_edges(to, network))) {
      const std::size_t from = boost::target(back, network);
      if (reaches[from] || network[network[back].opposite].spare == 0) continue;
      reaches[from] = true;
      waiting.push_back(from);
    }
  }
  return reaches;
}

}  // namespace

std::vector<bool> find_least_vertex_cut(std::span<const CutVertex> vertices) {
  if (vertices.empty()) return {};
  std::int64_t unlimited = 1;
  for (const CutVertex& vertex : vertices) unlimited += vertex.sources.empty() ? vertex.weight : 0;

  Network network(entry_of(vertices.size()));
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const CutVertex& vertex = vertices[i];
    connect(network, vertex.sources.empty() ? source : entry_of(i), exit_of(i), vertex.weight);
    for (const int from : vertex.sources) connect(network, exit_of(from), entry_of(i), unlimited);
    if (vertex.is_sink) connect(network, exit_of(i), sink, unlimited);
  }
  boost::push_relabel_max_flow(
      network, source, sink, boost::get(&Arc::capacity, network), boost::get(&Arc::spare, network),
      boost::get(&Arc::opposite, network), boost::get(boost::vertex_index, network));

  const std::vector<bool> sink_side = find_sink_side(network);
  std::vector<bool> cut(vertices.size());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    cut[i] = sink_side[exit_of(i)] && !sink_side[entry_of(i)];
  }
  return cut;
}

}  // namespace tenfold
