#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tenfold/detail/differentiated_call.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/grad.h"

// Products of a function's derivatives, at one point, with vectors. These differentiate every
// argument, so capture what is constant. tenfold/grad.h has what all transforms share.
//
// `primals` and `tangents` are each a std::tuple with a tree for each argument; any other tree
// stands for the only argument. A tangent or cotangent has the structure, static values, dtypes and
// shapes of what it belongs to. A number may stand for one of rank 0, and `Tensor()` for zeros.

namespace tenfold {

/// What `vjp` returns. It holds the values that it needs, and nothing of the function. It may be
/// copied, transformed, and called any number of times from any thread.
template <class Value, class Primals>
class Pullback {
 public:
  Pullback(detail::FlatPullback flat, detail::Skeleton<Value> value,
           detail::Skeleton<Primals> primals)
      : flat_(std::move(flat)), value_(std::move(value)), primals_(std::move(primals)) {}
  // With no move operations, a pullback is never left empty.
  Pullback(const Pullback&) = default;
  Pullback& operator=(const Pullback&) = default;

  /// Jᴴ `cotangent`, as a std::tuple if the function has several arguments.
  template <class Cotangent = Value>
  Primals operator()(const Cotangent& cotangent) const {
    return primals_.fill(flat_(
        value_.match(detail::conform<Value>(cotangent), {"vjp", "the cotangent", "the result"})));
  }

 private:
  detail::FlatPullback flat_;
  detail::Skeleton<Value> value_;
  detail::Skeleton<Primals> primals_;
};

namespace detail {

template <class Function, class Arguments, class Tangents>
auto jvp_of_trees(std::string_view op, Function& function, Arguments arguments,
                  const Tangents& tangents) {
  const auto listed = detail::argument_list(tangents);
  static_assert(SameArity<Arguments, std::remove_const_t<decltype(listed)>>,
                "There must be a tangent for each argument. Pass several as a std::tuple");
  const auto directions = detail::conform<Arguments>(listed);
  check_same_structure({op, "the tangent", "its primal"}, detail::structure_of(directions),
                       detail::structure_of(arguments));
  auto call = detail::differentiate_at(op, function, std::move(arguments), AllArgnums<Arguments>());
  const Derivatives flat =
      detail::jvp(op, call.flat(), call.primals(), tenfold::tree_leaves(directions));
  return std::pair(call.result(flat.outputs), call.value_skeleton().fill(flat.derivatives));
}

}  // namespace detail

/// A std::pair of the function's result and its derivative along `tangents`, by forward mode.
template <class Function, class Primals, class Tangents>
auto jvp(Function&& function, const Primals& primals, const Tangents& tangents) {
  return detail::jvp_of_trees("jvp", function, detail::pass_argument_list<Function>(primals),
                              tangents);
}

/// A std::pair of `function(primals...)` and its Pullback, by reverse mode.
template <class Function, class... Primals>
auto vjp(Function&& function, const Primals&... primals) {
  auto call =
      detail::differentiate_at("vjp", function, detail::pass_arguments<Function>(primals...),
                               std::index_sequence_for<Primals...>());
  auto [outputs, flat] = detail::vjp("vjp", call.flat(), call.primals());
  return std::pair(call.result(outputs),
                   Pullback(std::move(flat), call.value_skeleton(), call.primal_skeleton()));
}

/// The Hessian of a function whose value is one real number, times `tangents`: the derivative of
/// its gradient along them. It is a std::tuple if the function has several arguments.
template <class Function, class Primals, class Tangents>
auto hvp(Function&& function, const Primals& primals, const Tangents& tangents) {
  auto arguments = detail::pass_argument_list<Function>(primals);
  const auto gradient = [&](const auto&... passed) {
    auto call = detail::differentiate_at("hvp", function, decltype(arguments)(passed...),
                                         detail::AllArgnums<decltype(arguments)>());
    return detail::GradientMethod<false>{"hvp", {}}(call);
  };
  auto [result, product] = detail::jvp_of_trees("hvp", gradient, std::move(arguments), tangents);
  return detail::with_aux_of(std::move(product), result);
}

}  // namespace tenfold
