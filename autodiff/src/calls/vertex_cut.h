#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tenfold/inline_vector.h"

namespace tenfold {

struct CutVertex {
  std::int64_t weight = 0;
  bool is_sink = false;
  /// The vertices that have an edge to this one. Paths start at those that have none.
  InlineVector<int> sources = {};
};

/// Marks a lightest set of vertices that every path to a sink passes through; of several, the one
/// nearest to the sinks.
std::vector<bool> find_least_vertex_cut(std::span<const CutVertex> vertices);

}  // namespace tenfold
