#include "tenfold/trace_cache.h"

#include <algorithm>
#include <new>
#include <utility>

#include "codegen/src/jit/call_signature.h"
#include "codegen/src/jit/runner.h"
#include "graph/src/tracing/replay.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold::detail {
namespace {

struct Entry {
  /// A JitCall.
  CallRef call;
  std::shared_ptr<const void> structure;

  const Graph& graph() const { return static_cast<const JitCall&>(*call).body(); }
};

/// An estimate that allows for the executables. Captures that the caller holds too are not counted.
std::size_t bytes_of(const Graph& graph) {
  std::size_t total = 4 * sizeof(Node) * graph.nodes.size();
  for (const Node& node : graph.nodes) {
    if (node.constant.defined() && TensorImpl::of(node.constant).references == 1) {
      total += byte_count(node.type);
    }
    if (const GraphCall* const call = graph_call_of(node)) {
      for (const Graph& inner : call->graphs()) total += bytes_of(inner);
    }
  }
  return total;
}

FlatResult run(const Entry& entry, std::span<const Tensor> operands) {
  const Interpreter* const interpreter = active_interpreter();
  // Transforms do better on the ops themselves, if those are going to be compiled anyway.
  const bool inlined = interpreter != nullptr && interpreter->is_staging();
  return {inlined ? replay(entry.graph(), operands) : bind_call(entry.call, operands),
          entry.structure};
}

}  // namespace

struct TraceCache::State {
  LruCache<const Entry> entries{Cache::Traces, std::size_t{1} << 30};
};

TraceCache::TraceCache() : state_(std::make_unique<State>()) {}
TraceCache::~TraceCache() = default;

FlatResult TraceCache::call(std::string_view static_key, std::span<const Tensor> arguments,
                            const FlatFunction& function) try {
  std::string key = trace_key(static_key, arguments);
  if (const auto known = state_->entries.find(key)) return run(*known, arguments);

  TracedCall traced = trace_call(inputs_like(arguments), function);
  auto [graph, operands] = lift_captures(std::move(traced.graph));
  if (std::ranges::any_of(operands, is_taped)) {
    fail<ArgumentError>(
        "jit: the function captures a tensor that is on the tape, and would freeze it and lose its "
        "gradient; pass it as an argument, or capture its detach()");
  }
  const auto entry = std::make_shared<const Entry>(
      Entry{std::make_shared<JitCall>(std::move(graph), compiling_runner), traced.structure});
  // What it captured from an outer transform means nothing to the next call.
  if (operands.empty()) state_->entries.insert(std::move(key), entry, bytes_of(entry->graph()));
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return run(*entry, operands);
} catch (const std::bad_alloc&) {
  fail<MemoryError>("jit: out of memory while tracing, compiling or starting the function");
}

CacheStatistics TraceCache::statistics() const { return state_->entries.statistics(); }
void TraceCache::set_limit(std::size_t bytes) { state_->entries.set_limit(bytes); }
void TraceCache::clear() { state_->entries.clear(); }

}  // namespace tenfold::detail
