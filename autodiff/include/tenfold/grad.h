#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tenfold/detail/differentiated_call.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/tree.h"

// A transform takes any callable whose arguments and result are trees (see tenfold/tree.h), and
// passes numbers as `jit` does: as weak tensors to `Tensor` and `auto` parameters, and else as they
// are. What it returns holds its own copy of the callable, and may be transformed in turn.
//
// JAX's `argnums` are template arguments. `grad(f)` differentiates argument 0, `grad<1>(f)`
// argument 1, and `grad<0, 2>(f)` gives a std::tuple of two gradients. A derivative has the type of
// what it belongs to, with copies of the static values. For auxiliary outputs, see
// tenfold/with_aux.h.

namespace tenfold {

struct GradOptions {
  /// A promise that the function is holomorphic. Its arguments and value are then complex, and the
  /// result is the complex derivative.
  bool holomorphic = false;
};

namespace detail {

template <bool WithValue>
struct GradientMethod {
  std::string_view op;
  GradOptions options;

  template <class Call>
  auto operator()(Call& call) const {
    static_assert(std::is_same_v<typename Call::Value, Tensor>,
                  "A gradient is that of one Tensor of rank 0. To return more beside it, return "
                  "tenfold::WithAux{loss, more}; to differentiate all of it, use vjp or jacrev");
    const Derivatives flat =
        detail::value_and_grad(op, call.flat(), call.primals(), options.holomorphic);
    auto gradient = call.primal_skeleton().fill(flat.derivatives);
    if constexpr (WithValue) {
      return std::pair(call.result(flat.outputs), std::move(gradient));
    } else {
      return detail::with_aux_of(std::move(gradient), call.result(flat.outputs));
    }
  }
};

}  // namespace detail

/// The gradient of a function whose value is one real number. That of a complex argument points
/// uphill: the gradient of |z|² is 2z.
template <std::size_t Argnum = 0, std::size_t... More, class Function>
auto grad(Function function, const GradOptions& options = {}) {
  return detail::Differentiated<detail::GradientMethod<false>, Function, Argnum, More...>(
      {"grad", options}, std::move(function));
}

/// A function that gives a std::pair of what `function` and `grad(function)` do, from one call.
template <std::size_t Argnum = 0, std::size_t... More, class Function>
auto value_and_grad(Function function, const GradOptions& options = {}) {
  return detail::Differentiated<detail::GradientMethod<true>, Function, Argnum, More...>(
      {"value_and_grad", options}, std::move(function));
}

/// `tree`, with each of its tensors a constant to every transform and to the tape.
template <class Tree>
Tree stop_gradient(Tree tree) {
  return tenfold::tree_map([](const Tensor& x) { return tenfold::stop_gradient(x); },
                           std::move(tree));
}

}  // namespace tenfold
