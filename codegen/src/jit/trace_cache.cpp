#include "tenfold/detail/trace_cache.h"

#include <algorithm>
#include <new>
#include <utility>

#include "codegen/src/jit/call_signature.h"
#include "codegen/src/jit/kept_trace.h"
#include "codegen/src/jit/trace_history.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/log/log.h"

namespace tenfold::detail {
namespace {

/// A function that needs more traces than this for its guards is then traced for each shape, which
/// is quicker to look up.
constexpr std::size_t most_guarded_traces = 16;

bool is_staging() {
  const Interpreter* const interpreter = active_interpreter();
  return interpreter != nullptr && interpreter->is_staging();
}

/// A trace that captures nothing, and its operands.
struct Lifted {
  TracedCall call;
  /// Empty if it captured nothing, so that its operands are the call's tensors.
  Tensors operands;
};

Lifted trace_and_lift(std::span<const TraceInput> inputs, const Substitution& hints,
                      std::span<const Tensor> tensors, const FlatFunction& function) {
  TracedCall traced = trace_call(inputs, function, hints);
  auto [graph, operands] = lift_captures(std::move(traced.graph));
  if (std::ranges::any_of(operands, is_taped)) {
    fail<ArgumentError>(
        "jit: the function captures a tensor that is on the tape, and would freeze it and lose its "
        "gradient; pass it as an argument, or capture its detach()");
  }
  if (!operands.empty()) operands.insert(operands.end(), tensors.begin(), tensors.end());
  return {{std::move(graph), std::move(traced.structure)}, std::move(operands)};
}

}  // namespace

class TraceCache::State {
 public:
  explicit State(const JitOptions& options)
      : options_(options),
        is_dynamic_(options.dynamic.is_all() || !options.dynamic.by_argument().empty()) {}

  FlatResult call(const FlatArguments& arguments, const FlatFunction& function) {
    // Inside another trace the ops are inlined at that trace's sizes, so no symbols are needed.
    if (is_dynamic_ && !is_staging()) {
      if (const AxisMasks masks = masks_for(options_.dynamic, arguments); !masks.empty()) {
        return call_dynamic(arguments, masks, function);
      }
    }
    std::string key = trace_key(arguments);
    if (const auto known = families.find(key)) return known->traces()[0]->run(arguments.tensors);
    return trace_static(std::move(key), arguments, function, {});
  }

  LruCache<const TraceFamily> families{Cache::Traces, std::size_t{1} << 30};

 private:
  FlatResult call_dynamic(const FlatArguments& arguments, const AxisMasks& masks,
                          const FlatFunction& function) {
    std::string key = trace_key(arguments, masks);
    const auto family = families.find(key);
    std::vector<TraceRef> traces;
    std::string why;
    if (family) {
      if (const KeptTrace* const chosen = family->choose(arguments.tensors)) {
        return chosen->run(arguments.tensors);
      }
      std::string exact_key = trace_key(arguments);
      if (const auto exact = families.find(exact_key)) {
        return exact->traces()[0]->run(arguments.tensors);
      }
      traces = family->traces();
      if (traces.size() >= most_guarded_traces) {
        return trace_static(std::move(exact_key), arguments, function,
                            fmt::format("the guards of {} traces fail, so it is now traced for "
                                        "each shape",
                                        traces.size()));
      }
      why = traces.empty() ? "its symbols have suited no call so far"
                           : "a guard fails: " + traces.back()->objection(arguments.tensors);
    }

    check_positions("jit", options_, arguments);
    for (const Tensor& x : arguments.tensors) check_not_escaped("jit", x);
    const CallNames names = names_of(arguments);
    TraceHistory::Record record = announce(arguments, masks, names, why);
    const auto [inputs, sizes] = symbolic_inputs(arguments, masks, names);
    auto [traced, operands] = trace_and_lift(inputs, sizes, arguments.tensors, function);
    record.captured = !operands.empty();
    const std::span<Tensor> given = record.captured ? operands : arguments.tensors;
    const TraceRef made = keep(std::move(traced), arguments, record.captured);

    // Symbols never broadcast, and some ops need an axis that is not empty. With integers for its
    // sizes, such an op either works or gives its ordinary error.
    if (!made->accepts(given)) {
      FlatResult result = trace_static(trace_key(arguments), arguments, function,
                                       "with symbols, " + made->objection(given));
      if (!family) insert(std::move(key), {});
      return result;
    }
    if (!record.captured) {
      traces.push_back(made);
      insert(std::move(key), std::move(traces));
    }
    history_.add(std::move(record));
    return made->run(given);
  }

  FlatResult trace_static(std::string key, const FlatArguments& arguments,
                          const FlatFunction& function, const std::string& why) {
    check_positions("jit", options_, arguments);
    const std::vector<TraceInput> inputs = inputs_like(arguments.tensors);
    // The symbols of an enclosing trace, and what has been assumed of them, are that trace's alone.
    if (std::ranges::any_of(inputs, [](const TraceInput& x) { return !is_static(x.type.shape); })) {
      return inline_once(trace_and_lift(inputs, {}, arguments.tensors, function), arguments);
    }
    TraceHistory::Record record = announce(arguments, {}, names_of(arguments), why);
    Lifted lifted = trace_and_lift(inputs, {}, arguments.tensors, function);
    const bool captures_sizes = is_staging() && !unbound_symbols(lifted.call.graph).empty();
    const bool captured = captures_sizes || !lifted.operands.empty();
    record.captured = captured;
    history_.add(std::move(record));
    if (captured && is_staging()) return inline_once(std::move(lifted), arguments);

    const TraceRef made = keep(std::move(lifted.call), arguments, captured);
    // What it captured from an outer transform means nothing to the next call.
    if (captured) return made->run(lifted.operands);
    insert(std::move(key), {made});
    return made->run(arguments.tensors);
  }

  static FlatResult inline_once(Lifted lifted, const FlatArguments& arguments) {
    for (const Tensor& x : arguments.tensors) check_not_escaped("jit", x);
    return {
        replay(lifted.call.graph, lifted.operands.empty() ? arguments.tensors : lifted.operands),
        std::move(lifted.call.structure)};
  }

  TraceRef keep(TracedCall traced, const FlatArguments& arguments, bool captured) const {
    return std::make_shared<const KeptTrace>(
        std::move(traced), options_.background,
        captured ? std::vector<int>() : tensors_at(options_.donate_argnums, arguments));
  }

  void insert(std::string key, std::vector<TraceRef> traces) {
    std::size_t bytes = sizeof(TraceFamily);
    for (const TraceRef& trace : traces) bytes += trace->bytes();
    families.insert(std::move(key), std::make_shared<const TraceFamily>(std::move(traces)), bytes);
  }

  /// Logs why the function is about to be traced, unless this is its first time.
  TraceHistory::Record announce(const FlatArguments& arguments, const AxisMasks& masks,
                                const CallNames& names, const std::string& why) const {
    TraceHistory::Record record = TraceHistory::record_of(arguments, masks, names);
    if (!is_logged(LogTopic::Recompile)) return record;
    if (const auto reason = why.empty() ? history_.what_is_new(record) : why) {
      write_log(LogTopic::Recompile, "{} is traced again: {}",
                names.function.empty() ? "a jitted function" : names.function, *reason);
    }
    return record;
  }

  const JitOptions& options_;
  bool is_dynamic_;
  TraceHistory history_;
};

TraceCache::TraceCache(JitOptions options)
    : options_(std::move(options)), state_(std::make_unique<State>(options_)) {}

TraceCache::~TraceCache() = default;

FlatResult TraceCache::call(const FlatArguments& arguments, const FlatFunction& function) try {
  return state_->call(arguments, function);
} catch (const std::bad_alloc&) {
  fail<MemoryError>("jit: out of memory while tracing, compiling or starting the function");
}

bool TraceCache::donates(int position) const {
  return std::ranges::count(options_.donate_argnums, position) > 0;
}

CacheStatistics TraceCache::statistics() const { return state_->families.statistics(); }
void TraceCache::set_limit(std::size_t bytes) { state_->families.set_limit(bytes); }
void TraceCache::clear() { state_->families.clear(); }

}  // namespace tenfold::detail
