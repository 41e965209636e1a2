#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/differentiated.h"
#include "python/src/transforms/transformed.h"

namespace tenfold::python {
namespace {

using FlatTransform = detail::Derivatives (*)(std::string_view,
                                              const detail::DifferentiableFunction&,
                                              std::span<const Tensor>, bool);

Differentiated differentiated(const Invocation& call) {
  return {call.op,       call.function,   call.positional,
          call.keywords, call.options[0], from_python<bool>(call.options[1])};
}

detail::Derivatives apply(FlatTransform transform, const Invocation& call,
                          const detail::DifferentiableFunction& function,
                          std::span<const Tensor> primals) {
  const bool holomorphic = from_python<bool>(call.options[2]);
  const Unlocked others_run;
  return transform(call.op, function, primals, holomorphic);
}

/// Forward over reverse mode, with a block for each value, primal and primal.
detail::Derivatives hessian(std::string_view op, const detail::DifferentiableFunction& function,
                            std::span<const Tensor> primals, bool holomorphic) {
  const auto jacobian = [&](std::span<const Tensor> inner) {
    detail::Derivatives first = detail::jacrev(op, function, inner, holomorphic);
    return detail::Outputs{std::move(first.derivatives), std::move(first.outputs.auxiliary)};
  };
  return detail::jacfwd(op, jacobian, primals, holomorphic);
}

/// A tree like the primals, nested `order` times, of the blocks in row `row`.
nb::object blocks(const Differentiated& function, std::span<const Tensor> all, std::size_t row,
                  int order) {
  if (order == 0) return to_python(all[row]);
  return function.like_primals([&](std::size_t leaf) {
    return blocks(function, all, row * function.primals().size() + leaf, order - 1);
  });
}

nb::object call_for_blocks(FlatTransform transform, int order, const Invocation& call) {
  Differentiated function = differentiated(call);
  const detail::Derivatives found =
      apply(transform, call, function.flat_function(), function.primals());
  const nb::object tree = function.result().structure().rebuild(
      [&](std::size_t value) { return blocks(function, found.derivatives, value, order); });
  return function.with_aux(nb::make_tuple(tree), found.outputs);
}

nb::object call_for_gradient(const Invocation& call, bool with_value) {
  Differentiated function = differentiated(call);
  const auto [outputs, leaves] =
      apply(detail::value_and_grad, call, function.flat_scalar_function(), function.primals());
  const nb::object gradient = function.like_primals(leaves);
  if (!with_value) return function.with_aux(nb::make_tuple(gradient), outputs);
  return nb::make_tuple(function.with_aux(nb::make_tuple(function.value(outputs)), outputs),
                        gradient);
}

}  // namespace

nb::object call_grad(const Invocation& call) { return call_for_gradient(call, false); }
nb::object call_value_and_grad(const Invocation& call) { return call_for_gradient(call, true); }
nb::object call_jacfwd(const Invocation& call) { return call_for_blocks(detail::jacfwd, 1, call); }
nb::object call_jacrev(const Invocation& call) { return call_for_blocks(detail::jacrev, 1, call); }
nb::object call_hessian(const Invocation& call) { return call_for_blocks(hessian, 2, call); }

void bind_gradients(nb::module_& module) {
  const auto bind = [&](const char* op, const char* result, const char* doc) {
    const std::string signature =
        "def " + std::string(op) +
        "(fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False, "
        "holomorphic: bool = False) -> tenfold.Transformed[" +
        result + "]";
    module.def(
        op,
        [op](nb::handle function, nb::handle argnums, nb::handle has_aux, nb::handle holomorphic) {
          const nb::tuple positions = to_tuple(from_python<AxisList>(argnums));
          return transformed(
              op, function,
              nb::make_tuple(is_integer(argnums) ? positions[0] : nb::handle(positions), has_aux,
                             holomorphic));
        },
        "fun"_a, "argnums"_a = 0, "has_aux"_a = false, "holomorphic"_a = false,
        nb::sig(signature.c_str()), doc);
  };
  bind("grad", "Any",
       "The gradient of `fun`, which returns one real number.\n\n"
       "It is a tree like the argument that `argnums` names, or a tuple of such trees. Other\n"
       "arguments reach `fun` as they are. With `has_aux`, `fun` returns `(value, aux)` and the\n"
       "result is `(gradient, aux)`. The gradient of |z|**2 is 2z; with `holomorphic`, `fun` is\n"
       "complex and the result is its complex derivative.");
  bind("value_and_grad", "tuple[Any, Any]",
       "As `grad`, but it gives `(value, gradient)`, or `((value, aux), gradient)`.");
  bind("jacfwd", "Any",
       "The Jacobian of `fun` by forward mode, which suits few inputs.\n\n"
       "It is a tree like the result, with a tree like the arguments at each leaf. A block has\n"
       "the axes of the result and then those of the argument. The options are `grad`'s.");
  bind("jacrev", "Any", "As `jacfwd`, but by reverse mode, which suits few outputs.");
  bind("hessian", "Any", "The second derivatives of `fun`: `jacfwd(jacrev(fun))`.");
}

}  // namespace tenfold::python
