#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/trace_cache.h"
#include "tenfold/detail/tree_call.h"
#include "tenfold/explanation.h"
#include "tenfold/jit_options.h"
#include "tenfold/placeholder.h"
#include "tenfold/settings.h"
#include "tenfold/tensor.h"
#include "tenfold/tree.h"

namespace tenfold {

class Executable;

namespace detail {

template <class Function, class Arguments>
struct FlatCall;

/// A call of `Function` with arguments of the types `Passed`, as a function of flat tensors.
template <class Function, class... Passed>
struct FlatCall<Function, std::tuple<Passed...>> {
  using Result = ResultOf<Function, std::tuple<Passed...>>;
  static_assert(!std::is_void_v<Result>, "A compiled function must return its results");

  /// Gives what `use(flat_arguments, flat_function)` does.
  template <class Use, class... Given>
  static auto flatten(const Use& use, Function& function, const Given&... given) {
    return flatten_passed(use, function, detail::pass<Passed>(given)...);
  }

  static Result rebuild(FlatResult flat) {
    if constexpr (std::is_same_v<Result, Tensor>) {
      return std::move(flat.tensors[0]);
    } else {
      return tenfold::tree_unflatten(*static_cast<const Result*>(flat.structure.get()),
                                     flat.tensors);
    }
  }

 private:
  /// Its address tells apart the calls of a generic function with different C++ types.
  static inline char identity = 0;

  template <class Use>
  static auto flatten_passed(const Use& use, Function& function, const Passed&... passed) {
    std::string key(bytes_of(&identity));
    std::vector<Tensor> tensors;
    tensors.reserve(sizeof...(Passed));
    [[maybe_unused]] int position = 0;
    const std::array<ArgumentEnd, sizeof...(Passed)> ends = {
        (detail::append_leaves(passed, tensors), detail::append_structure(passed, key),
         ArgumentEnd{position++, key.size(), tensors.size()})...};
    const auto trace = [&](std::span<const Tensor> stand_ins) {
      const auto arguments = tenfold::tree_unflatten(std::tuple<Passed...>(passed...), stand_ins);
      const auto result = std::make_shared<Result>(std::apply(function, arguments));
      FlatResult flat = {.tensors = {}, .structure = result};
      detail::move_leaves(*result, flat.tensors);
      return flat;
    };
    // A reference spares std::function an allocation on every call.
    return use(FlatArguments{key, tensors, ends, sizeof &identity}, std::cref(trace));
  }
};

template <class Function, class... Given>
using CallOf = FlatCall<Function, ArgumentsFor<Function, Given...>>;

/// Drops the tensors of an argument that was passed as an rvalue.
template <class Given>
void give_up(std::remove_reference_t<Given>& argument) {
  if constexpr (!std::is_reference_v<Given>) {
    detail::for_each_leaf(argument, []<class Leaf>([[maybe_unused]] Leaf& x) {
      if constexpr (!std::is_const_v<Leaf>) x = Tensor();
    });
  }
}

}  // namespace detail

/// What `jit` returns. Copies share one function and its traces, and any thread may call them.
template <class Function>
class Jitted {
 public:
  explicit Jitted(Function function, JitOptions options = {})
      : state_(std::make_shared<State>(std::move(function), std::move(options))) {}
  // With no move operations, a handle is never left empty.
  Jitted(const Jitted&) = default;
  Jitted& operator=(const Jitted&) = default;

  template <class... Arguments>
    requires detail::TraceableWith<Function, std::remove_cvref_t<Arguments>...>
  typename detail::CallOf<Function, std::remove_cvref_t<Arguments>...>::Result operator()(
      Arguments&&... arguments) const {
    using Flat = detail::CallOf<Function, std::remove_cvref_t<Arguments>...>;
    detail::TraceCache& traces = state_->traces;
    const auto run = [&](const detail::FlatArguments& flat, const detail::FlatFunction& function) {
      if (!traces.options().donate_argnums.empty()) {
        [[maybe_unused]] int position = 0;
        ((traces.donates(position++) ? detail::give_up<Arguments>(arguments) : void()), ...);
      }
      return traces.call(flat, function);
    };
    return Flat::rebuild(Flat::flatten(run, state_->function, arguments...));
  }

  const JitOptions& options() const { return state_->traces.options(); }

  CacheStatistics cache_statistics() const { return state_->traces.statistics(); }
  void set_cache_limit(std::size_t bytes) const { state_->traces.set_limit(bytes); }
  void clear_cache() const { state_->traces.clear(); }

 private:
  struct State {
    State(Function&& given, JitOptions&& options)
        : function(std::move(given)), traces(std::move(options)) {}

    Function function;
    detail::TraceCache traces;
  };

  std::shared_ptr<State> state_;
};

/// A compiled form of any callable whose arguments and result are trees (see tenfold/tree.h).
///
/// The callable runs once for each new combination of its tensors' dtypes and shapes, its trees'
/// structure and the bits of its static values; what it captures is frozen then. A number passed to
/// a `Tensor` or `auto` parameter is traced and weakly typed, so a new value compiles nothing. One
/// passed to a parameter that is itself a number, or inside a tree, is static.
template <class Function>
Jitted<std::decay_t<Function>> jit(Function&& function, JitOptions options = {}) {
  return Jitted<std::decay_t<Function>>(std::forward<Function>(function), std::move(options));
}

namespace detail {

template <class Function, class... Arguments>
Explanation explain_call(std::optional<Device> device, Function& function,
                         const Arguments&... arguments) {
  JitOptions options;
  if constexpr (is_instance<std::remove_const_t<Function>, Jitted>) options = function.options();
  const auto report = [&](const FlatArguments& flat, const FlatFunction& flat_function) {
    return detail::explain(flat, flat_function, device, options);
  };
  return CallOf<Function, Arguments...>::flatten(report, function, arguments...);
}

/// An Executable by itself is for the `explain` of tenfold/compile.h.
template <class Function, class... Arguments>
concept ExplainableWith =
    (sizeof...(Arguments) > 0 || !std::is_base_of_v<Executable, std::remove_cvref_t<Function>>) &&
    TraceableWith<std::remove_reference_t<Function>, WithPlaceholders<Arguments>...>;

}  // namespace detail

/// What `jit(function)` would run for these arguments, or `function` itself if it is jitted. A Spec
/// may stand for a tensor. Where there are symbols, the figures are for their hints.
template <class Function, class... Arguments>
  requires detail::ExplainableWith<Function, Arguments...>
Explanation explain(Function&& function, const Arguments&... arguments) {
  return detail::explain_call(std::nullopt, function, detail::with_placeholders(arguments)...);
}

/// The same as if all its tensors were on `device`, which need not be present.
template <class Function, class... Arguments>
  requires detail::ExplainableWith<Function, Arguments...>
Explanation explain(Device device, Function&& function, const Arguments&... arguments) {
  return detail::explain_call(device, function, detail::with_placeholders(arguments)...);
}

}  // namespace tenfold
