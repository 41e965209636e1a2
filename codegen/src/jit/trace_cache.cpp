#include "tenfold/trace_cache.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <new>
#include <utility>

#include "codegen/src/jit/call_signature.h"
#include "codegen/src/kernels/kernel_cache.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/core/tensor_impl.h"
#include "schedules/src/plan.h"

namespace tenfold::detail {
namespace {

/// One trace is compiled for at most this many orders of its arguments' axes. After that they are
/// copied to row-major order.
constexpr std::size_t most_variants = 8;

Executable compile(const Graph& graph, std::span<const Strides> strides) {
  const DefaultFloatMode mode;
  Plan plan = schedule(optimise(graph), host_cpu(), strides);
  return {std::move(plan.program), load_kernels(plan.kernels)};
}

/// A trace, and the executables made from it.
class Entry {
 public:
  explicit Entry(TracedCall call) : call_(std::move(call)) {}

  const TracedCall& call() const { return call_; }

  /// An estimate that allows for the executables. Captures that the caller holds too are not
  /// counted.
  std::size_t bytes() const {
    std::size_t total = 4 * sizeof(Node) * call_.graph.nodes.size();
    for (const Node& node : call_.graph.nodes) {
      if (node.constant.defined() && TensorImpl::of(node.constant).references == 1) {
        total += byte_count(node.type);
      }
    }
    return total;
  }

  std::vector<Tensor> run(std::span<const Tensor> arguments) {
    const Variant& variant = variant_for(strides_to_compile_for(arguments));
    std::vector<Tensor> copied;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ArrayRef array = array_of(arguments[i], "jit");
      const bool permuted =
          !variant.strides.empty() && !is_contiguous(array.shape, variant.strides[i]);
      if (permuted || is_contiguous(array.shape, array.strides)) continue;
      if (copied.empty()) copied.assign(arguments.begin(), arguments.end());
      copied[i] = copy_of(arguments[i]);
    }
    return execute(variant.executable, copied.empty() ? arguments : copied);
  }

 private:
  struct Variant {
    std::vector<Strides> strides;
    Executable executable;
  };

  /// Compiles under the lock, so that threads which make the same first call share the work.
  const Variant& variant_for(std::vector<Strides> strides) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(variants_, strides, &Variant::strides);
    if (found == variants_.end() && variants_.size() >= most_variants) {
      strides.clear();
      found = std::ranges::find(variants_, strides, &Variant::strides);
    }
    if (found != variants_.end()) return *found;
    Executable executable = compile(call_.graph, strides);
    return variants_.emplace_back(Variant{std::move(strides), std::move(executable)});
  }

  TracedCall call_;
  std::mutex mutex_;
  std::list<Variant> variants_;
};

}  // namespace

struct TraceCache::State {
  LruCache<Entry> entries{std::size_t{1} << 30};
};

TraceCache::TraceCache() : state_(std::make_unique<State>()) {}
TraceCache::~TraceCache() = default;

FlatResult TraceCache::call(std::string_view static_key, std::span<const Tensor> arguments,
                            const FlatFunction& function) try {
  std::string key = trace_key(static_key, arguments);
  std::shared_ptr<Entry> entry = state_->entries.find(key);
  if (!entry) {
    entry = std::make_shared<Entry>(trace_call(arguments, function));
    if (!captures_traced_values(entry->call().graph)) {
      state_->entries.insert(std::move(key), entry, entry->bytes());
    }
  }
  const TracedCall& traced = entry->call();
  return {active_interpreter() != nullptr ? replay(traced.graph, arguments) : entry->run(arguments),
          traced.structure};
} catch (const std::bad_alloc&) {
  fail<MemoryError>("jit: out of memory while tracing, compiling or starting the function");
}

CacheStatistics TraceCache::statistics() const { return state_->entries.statistics(); }
void TraceCache::set_limit(std::size_t bytes) { state_->entries.set_limit(bytes); }
void TraceCache::clear() { state_->entries.clear(); }

Tensor weak_tensor(const Scalar& value) {
  return with_weakness(make_scalar(value, value.dtype()), true);
}

}  // namespace tenfold::detail
