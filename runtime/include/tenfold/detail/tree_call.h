#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/weak_tensor.h"
#include "tenfold/tensor.h"
#include "tenfold/tree.h"

/// How `jit` and the other transforms call a function of trees. It is not a stable interface.
///
/// All of them pass arguments as constants, and a number as a weak tensor wherever the function
/// takes a tensor. A transformed function is callable with just what the function within it takes,
/// which is how an outer transform finds out what to pass.
namespace tenfold::detail {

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

/// Finds which numbers to pass as tensors, and gives a null pointer to a tuple of what to pass, or
/// `nullptr` if no choice can be called. Tensors are tried first, so that the body of a generic
/// function is instantiated only for the choice that is taken.
template <class Function, class... Passed>
constexpr auto choose_call(TypeList<Passed...> /*chosen*/, TypeList<> /*left*/) {
  if constexpr (std::is_invocable_v<Function&, const Passed&...>) {
    return static_cast<std::tuple<Passed...>*>(nullptr);
  } else {
    return nullptr;
  }
}

template <class Function, class... Passed, class Next, class... Rest>
constexpr auto choose_call(TypeList<Passed...> /*chosen*/, TypeList<Next, Rest...> /*left*/) {
  using Traced = TypeList<Passed..., Tensor>;
  using AsGiven = TypeList<Passed..., Next>;
  constexpr TypeList<Rest...> rest;
  if constexpr (!PlainNumber<Next>) {
    return choose_call<Function>(AsGiven(), rest);
  } else if constexpr (!may_take_tensor<Function, sizeof...(Passed)>()) {
    return choose_call<Function>(AsGiven(), rest);
  } else if constexpr (std::is_null_pointer_v<decltype(choose_call<Function>(Traced(), rest))>) {
    return choose_call<Function>(AsGiven(), rest);
  } else {
    return choose_call<Function>(Traced(), rest);
  }
}

/// The tuple that `Function` is called with, when a transform of it is given these.
template <class Function, class... Given>
using ArgumentsFor = std::remove_pointer_t<decltype(choose_call<std::remove_reference_t<Function>>(
    TypeList<>(), TypeList<std::decay_t<const Given&>...>()))>;

/// `Function` can be called with these arguments as constants, once numbers have become tensors
/// wherever it takes those.
template <class Function, class... Given>
concept TraceableWith = std::is_class_v<ArgumentsFor<Function, Given...>>;

template <class Function, class... Passed>
auto result_of(const std::tuple<Passed...>* arguments)
    -> std::invoke_result<Function&, const Passed&...>;

template <class Function, class Arguments>
using ResultOf = std::remove_cvref_t<typename decltype(detail::result_of<Function>(
    static_cast<const Arguments*>(nullptr)))::type>;

/// `given`, or a weak tensor for it.
template <class To, class Given>
decltype(auto) pass(const Given& given) {
  if constexpr (std::is_same_v<To, Tensor> && PlainNumber<Given>) {
    return weak_tensor(given);
  } else {
    return given;
  }
}

template <class... Passed, class... Given>
std::tuple<Passed...> pass_each(const std::tuple<Passed...>* /*type*/, const Given&... given) {
  return std::tuple<Passed...>(detail::pass<Passed>(given)...);
}

template <class Function, class... Given>
auto pass_arguments(const Given&... given) {
  static_assert(TraceableWith<Function, Given...>,
                "The function cannot be called with these arguments. It must take each by value or "
                "by const reference");
  static_assert((std::is_copy_constructible_v<std::decay_t<const Given&>> && ...),
                "A transformed function copies its arguments. Capture one that cannot be copied by "
                "reference, in a lambda");
  return detail::pass_each(static_cast<ArgumentsFor<Function, Given...>*>(nullptr), given...);
}

/// A std::tuple lists arguments, and any other tree is the only one.
template <class Tree>
auto argument_list(const Tree& tree) {
  if constexpr (is_instance<Tree, std::tuple>) {
    return tree;
  } else {
    return std::tuple<std::decay_t<const Tree&>>(tree);
  }
}

template <class Function, class Tree>
auto pass_argument_list(const Tree& tree) {
  return std::apply([](const auto&... given) { return detail::pass_arguments<Function>(given...); },
                    detail::argument_list(tree));
}

template <class T>
concept TwoElements = TupleOrPair<T> && std::tuple_size<T>::value == 2;

template <class To, class Given>
concept SameArity = TupleOrPair<To> && TupleOrPair<Given> &&
                    std::tuple_size<To>::value == std::tuple_size<Given>::value;

/// `given` as a `To`. A number may stand for a tensor, by itself or within tuples and pairs.
template <class To, class Given>
To conform(const Given& given) {
  if constexpr (!std::is_same_v<To, Given> && SameArity<To, Given>) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...> /*elements*/) {
      return To(detail::conform<std::tuple_element_t<Index, To>>(std::get<Index>(given))...);
    }(std::make_index_sequence<std::tuple_size_v<To>>());
  } else {
    static_assert(std::is_convertible_v<decltype(detail::pass<To>(given)), To>,
                  "These trees must have one type: a tangent or cotangent that of its value, the "
                  "next carry that of the first, and the result of a branch or a custom rule that "
                  "of the other function");
    return detail::pass<To>(given);
  }
}

/// A tree without its tensors, which turns flat tensors back into trees of its structure.
template <class Tree>
class Skeleton {
  static_assert(!std::is_void_v<Tree>, "A transformed function must return its results");

 public:
  std::size_t leaf_count() const { return known_->leaf_count; }

  /// Takes on the structure of `tree`, and gives its tensors.
  std::vector<Tensor> split(Tree tree) {
    std::vector<Tensor> leaves;
    detail::move_leaves(tree, leaves);
    known_.emplace(Known{std::move(tree), leaves.size()});
    return leaves;
  }

  /// Gives the tensors of `tree`, and throws ArgumentError unless it has this structure.
  std::vector<Tensor> match(const Tree& tree, const Comparison& names) const {
    check_same_structure(names, detail::structure_of(tree), detail::structure_of(known_->tree));
    return tenfold::tree_leaves(tree);
  }

  /// `split` for the first tree, and `match` for later ones.
  std::vector<Tensor> unify(Tree tree, const Comparison& names) {
    return known_ ? match(tree, names) : split(std::move(tree));
  }

  Tree fill(std::span<const Tensor> leaves) const {
    return tenfold::tree_unflatten(known_->tree, leaves);
  }

 private:
  struct Known {
    Tree tree;
    std::size_t leaf_count;
  };

  std::optional<Known> known_;
};

template <class Function, class Arguments>
ResultOf<Function, Arguments> call_with(Function& function, const Arguments& arguments) {
  return std::apply(function, arguments);
}

inline std::vector<Tensor> joined(std::vector<Tensor> first, const std::vector<Tensor>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Refers to a function of flat tensors. With one type for all such functions, std::function is
/// instantiated once and allocates nothing.
template <class Result>
class FlatReference {
 public:
  template <class Function>
    requires(!std::is_same_v<Function, FlatReference>)
  explicit FlatReference(const Function& function)
      : function_(&function), call_([](const void* erased, std::span<const Tensor> leaves) {
          return (*static_cast<const Function*>(erased))(leaves);
        }) {}

  Result operator()(std::span<const Tensor> leaves) const { return call_(function_, leaves); }

 private:
  const void* function_;
  Result (*call_)(const void* erased, std::span<const Tensor> leaves);
};

using TensorReference = FlatReference<std::vector<Tensor>>;

/// One call of `Function`, as a function from flat tensors to flat tensors.
template <class Function, class Arguments>
struct TreeCall {
  using Result = ResultOf<Function, Arguments>;

  TreeCall(Function& called, Arguments given)
      : function(called), leaves(arguments.split(std::move(given))) {}

  /// It is valid while this object is.
  TensorReference flat() { return TensorReference(*this); }

  std::vector<Tensor> operator()(std::span<const Tensor> stand_ins) const {
    return result.split(detail::call_with(function, arguments.fill(stand_ins)));
  }

  Function& function;
  Skeleton<Arguments> arguments;
  /// The tensors of the arguments.
  std::vector<Tensor> leaves;
  /// Known once the flat function has returned.
  mutable Skeleton<Result> result;
};

}  // namespace tenfold::detail
