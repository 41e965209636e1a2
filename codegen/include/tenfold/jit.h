#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/explanation.h"
#include "tenfold/settings.h"
#include "tenfold/tensor.h"
#include "tenfold/trace_cache.h"
#include "tenfold/tree.h"

namespace tenfold {
namespace detail {

template <class T>
concept PlainNumber =
    std::is_arithmetic_v<T> || is_instance<T, std::complex> || std::is_same_v<T, Scalar>;

/// A call of `Function` with arguments of the types `Passed`, as a function of flat tensors.
template <class Function, class... Passed>
struct FlatCall {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function&, const Passed&...>>;
  static_assert(!std::is_void_v<Result>, "A compiled function must return its results");

  /// Gives what `use(static_key, tensors, flat_function)` does.
  template <class Use, class... Given>
  static auto flatten(const Use& use, Function& function, const Given&... given) {
    return flatten_passed(use, function, pass<Passed>(given)...);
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

  template <class To, class Given>
  static decltype(auto) pass(const Given& given) {
    if constexpr (std::is_same_v<To, Tensor> && PlainNumber<Given>) {
      return weak_tensor(given);
    } else {
      return given;
    }
  }

  template <class Use>
  static auto flatten_passed(const Use& use, Function& function, const Passed&... passed) {
    std::string key(bytes_of(&identity));
    std::vector<Tensor> tensors;
    tensors.reserve(sizeof...(Passed));
    (detail::walk_tree(
         passed, [&](const Tensor& x) { tensors.push_back(x); },
         [&](std::string_view bytes) { key += bytes; }),
     ...);
    const auto trace = [&](std::span<const Tensor> stand_ins) {
      const auto arguments = tenfold::tree_unflatten(std::tuple<Passed...>(passed...), stand_ins);
      const auto result = std::make_shared<Result>(std::apply(function, arguments));
      FlatResult flat = {.tensors = {}, .structure = result};
      detail::for_each_leaf(*result, [&](Tensor& x) { flat.tensors.push_back(std::move(x)); });
      return flat;
    };
    // A reference spares std::function an allocation on every call.
    return use(key, tensors, std::cref(trace));
  }
};

template <class... Types>
struct TypeList {};

template <std::size_t Index, class Result, class... Parameters>
constexpr bool takes_tensor(std::type_identity<std::function<Result(Parameters...)>> /*type*/) {
  constexpr bool takes[] = {std::is_convertible_v<const Tensor&, Parameters>..., false};
  return Index < sizeof...(Parameters) && takes[Index];
}

/// False if `Function` has one signature, and that rules out a tensor at `Index`.
template <class Function, std::size_t Index>
constexpr bool may_take_tensor() {
  if constexpr (requires { std::function{std::declval<Function>()}; }) {
    using Signature = decltype(std::function{std::declval<Function>()});
    return takes_tensor<Index>(std::type_identity<Signature>());
  } else {
    return true;
  }
}

/// Finds which numbers to pass as tensors, and gives a null pointer to that FlatCall, or `nullptr`
/// if no choice can be called. Tensors are tried first, so that the body of a generic function is
/// instantiated only for the choice that is taken.
template <class Function, class... Passed>
constexpr auto choose_call(TypeList<Passed...> /*chosen*/, TypeList<> /*left*/) {
  if constexpr (std::is_invocable_v<Function&, const Passed&...>) {
    return static_cast<FlatCall<Function, Passed...>*>(nullptr);
  } else {
    return nullptr;
  }
}

template <class Function, class... Passed, class Next, class... Rest>
constexpr auto choose_call(TypeList<Passed...> /*chosen*/, TypeList<Next, Rest...> /*left*/) {
  using Traced = TypeList<Passed..., Tensor>;
  using AsGiven = TypeList<Passed..., Next>;
  constexpr TypeList<Rest...> rest;
  if constexpr (!PlainNumber<Next> || !may_take_tensor<Function, sizeof...(Passed)>()) {
    return choose_call<Function>(AsGiven(), rest);
  } else if constexpr (std::is_null_pointer_v<decltype(choose_call<Function>(Traced(), rest))>) {
    return choose_call<Function>(AsGiven(), rest);
  } else {
    return choose_call<Function>(Traced(), rest);
  }
}

template <class Function, class... Given>
using CallOf = std::remove_pointer_t<decltype(choose_call<Function>(
    TypeList<>(), TypeList<std::decay_t<const Given&>...>()))>;

/// `Function` can be called with these arguments as constants, once numbers have become tensors
/// wherever it takes those.
template <class Function, class... Given>
concept TraceableWith = std::is_class_v<CallOf<Function, Given...>>;

}  // namespace detail

/// What `jit` returns. Copies share one function and its traces, and any thread may call them.
template <class Function>
class Jitted {
 public:
  explicit Jitted(Function function) : state_(std::make_shared<State>(std::move(function))) {}
  // With no move operations, a handle is never left empty.
  Jitted(const Jitted&) = default;
  Jitted& operator=(const Jitted&) = default;

  template <class... Arguments>
    requires detail::TraceableWith<Function, Arguments...>
  typename detail::CallOf<Function, Arguments...>::Result operator()(
      const Arguments&... arguments) const {
    using Call = detail::CallOf<Function, Arguments...>;
    const auto run = [this](std::string_view key, std::span<const Tensor> tensors,
                            const detail::FlatFunction& flat) {
      return state_->traces.call(key, tensors, flat);
    };
    return Call::rebuild(Call::flatten(run, state_->function, arguments...));
  }

  CacheStatistics cache_statistics() const { return state_->traces.statistics(); }
  void set_cache_limit(std::size_t bytes) const { state_->traces.set_limit(bytes); }
  void clear_cache() const { state_->traces.clear(); }

 private:
  struct State {
    explicit State(Function&& given) : function(std::move(given)) {}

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
Jitted<std::decay_t<Function>> jit(Function&& function) {
  return Jitted<std::decay_t<Function>>(std::forward<Function>(function));
}

/// What `jit(function)` would run for these arguments.
template <class Function, class... Arguments>
  requires detail::TraceableWith<std::remove_reference_t<Function>, Arguments...>
Explanation explain(Function&& function, const Arguments&... arguments) {
  const auto report = [](std::string_view /*key*/, std::span<const Tensor> tensors,
                         const detail::FlatFunction& flat) {
    return detail::explain(tensors, flat);
  };
  using Call = detail::CallOf<std::remove_reference_t<Function>, Arguments...>;
  return Call::flatten(report, function, arguments...);
}

}  // namespace tenfold
