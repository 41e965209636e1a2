#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <vector>

#include "graph/src/ir/graph.h"

// The memory that a value keeps alive beyond its own size, for the caches that hold it. Constants
// that something else holds too are left out, and so is compiled code, which has its own cache.

namespace tenfold {

/// With the graphs of its calls, each once.
std::size_t held_bytes(const Graph& graph);
/// It may be null.
std::size_t held_bytes(const CallRef& call);

template <class T>
  requires std::is_arithmetic_v<T>
std::size_t held_bytes(T /*value*/) {
  return 0;
}

template <class T>
std::size_t held_bytes(const std::optional<T>& value) {
  return value ? held_bytes(*value) : 0;
}

template <class T>
std::size_t held_bytes(const std::vector<T>& items) {
  std::size_t total = items.capacity() * sizeof(T);
  for (const T& item : items) total += held_bytes(item);
  return total;
}

}  // namespace tenfold
