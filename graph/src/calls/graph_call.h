#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/primitives/call.h"

namespace tenfold {

/// A call whose meaning is given by graphs. They capture nothing: all that they read, constants
/// apart, is among the call's operands.
class GraphCall : public Call {
 public:
  const std::vector<Graph>& graphs() const { return graphs_; }

  /// The same call on other graphs. Those of a scan keep its numbers of invariants and carries.
  virtual CallRef with_graphs(std::vector<Graph> graphs) const = 0;

  bool can_fail() const override { return can_fail_; }

  /// What `make()` gives, kept under `key`, whose first byte stands for its type. Transforms keep
  /// the calls that they derive here, so that each is traced and compiled once, however often it is
  /// run and however deeply it is nested. The value must not hold this call.
  template <class Make>
  auto derived(std::string key, const Make& make) const {
    using Value = decltype(make());
    if (auto found = derived_.find(key)) return std::static_pointer_cast<const Value>(found);
    auto made = std::make_shared<const Value>(make());
    derived_.insert(std::move(key), made, bytes_of_derived);
    return made;
  }

 protected:
  GraphCall(Kind kind, std::vector<TensorType> result_types, std::vector<Graph>&& graphs);

 private:
  /// What is derived from a call is about as large as the call, so the limit is a count.
  static constexpr std::size_t bytes_of_derived = std::size_t{1} << 24;
  static constexpr std::size_t most_derived = 64;

  std::vector<Graph> graphs_;
  bool can_fail_;
  mutable LruCache<const void> derived_{most_derived * bytes_of_derived};
};

/// Null for a node that is no call, or whose call has no graphs.
const GraphCall* graph_call_of(const Node& node);

/// A list of one, with no copy.
std::vector<Graph> only(Graph&& graph);

}  // namespace tenfold
