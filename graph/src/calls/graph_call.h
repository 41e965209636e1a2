#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/src/ir/footprint.h"
#include "graph/src/ir/graph.h"
#include "graph/src/sizes/graph_sizes.h"
#include "runtime/src/caches/cache_section.h"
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
  CallRef with_sizes(const Substitution& sizes) const final;

  /// What `make()` gives, kept under `key`, whose first byte stands for its type. Transforms keep
  /// the calls that they derive here, so that each is traced and compiled once, however often it is
  /// run and however deeply it is nested. The value must not hold this call, and its type
  /// needs a `held_bytes`.
  template <class Make>
  auto derived(std::string key, const Make& make) const {
    using Value = decltype(make());
    if (auto found = derived_.find(key)) return std::static_pointer_cast<const Value>(found);
    std::optional<GraphHints> hints;
    if (!graphs_.empty()) hints.emplace(graphs_.back());
    auto made = std::make_shared<const Value>(make());
    derived_.insert(std::move(key), made, sizeof(Value) + held_bytes(*made));
    return made;
  }

 protected:
  GraphCall(Kind kind, std::vector<TensorType> result_types, std::vector<Graph>&& graphs);

 private:
  std::vector<Graph> graphs_;
  bool can_fail_;
  /// How deeply calls nest within it, itself included.
  int depth_ = 1;
  mutable CacheSection derived_{Cache::Derivatives};
};

/// Null for a node that is no call, or whose call has no graphs.
const GraphCall* graph_call_of(const Node& node);

/// A list of one, with no copy.
std::vector<Graph> only(Graph&& graph);

}  // namespace tenfold
