#include <span>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/differentiated.h"

// Products of derivatives with vectors.

namespace tenfold::python {
namespace {

struct Pullback {
  detail::FlatPullback flat;
  Pattern result;
  Structure primals;
};

std::vector<Tensor> tangents_for(std::string_view op, const Differentiated& function,
                                 nb::handle tangents) {
  return Pattern(function.arguments())
      .match(argument_list(op, "tangents", tangents),
             {op, "the tuple of tangents", "that of the primals",
              "give each primal a tangent like itself", true});
}

nb::object jvp(nb::handle fun, nb::handle primals, nb::handle tangents, bool has_aux) {
  Differentiated function("jvp", fun, argument_list("jvp", "primals", primals), {}, {}, has_aux);
  const std::vector<Tensor> leaves = tangents_for("jvp", function, tangents);
  const auto [outputs, derivatives] = without_gil(
      [&] { return detail::jvp("jvp", function.flat_function(), function.primals(), leaves); });
  return function.with_aux(
      nb::make_tuple(function.value(outputs), function.result().structure().rebuild(derivatives)),
      outputs);
}

nb::object hvp(nb::handle fun, nb::handle primals, nb::handle tangents) {
  Differentiated function("hvp", fun, argument_list("hvp", "primals", primals), {}, {}, false);
  const std::vector<Tensor> leaves = tangents_for("hvp", function, tangents);
  const auto gradient = [&](std::span<const Tensor> inner) {
    return detail::Outputs{
        detail::value_and_grad("hvp", function.flat_scalar_function(), inner).derivatives};
  };
  const nb::object products = function.like_primals(without_gil(
      [&] { return detail::jvp("hvp", gradient, function.primals(), leaves).derivatives; }));
  return nb::len(products) == 1 ? nb::object(products[0]) : products;
}

nb::object vjp(nb::handle fun, const nb::args& primals, bool has_aux) {
  Differentiated function("vjp", fun, primals, {}, {}, has_aux);
  auto [outputs, flat] =
      without_gil([&] { return detail::vjp("vjp", function.flat_function(), function.primals()); });
  Pullback pullback{std::move(flat), function.result(), function.arguments().structure};
  return function.with_aux(nb::make_tuple(function.value(outputs), std::move(pullback)), outputs);
}

nb::object pull_back(const Pullback& self, nb::handle cotangent) {
  const std::vector<Tensor> leaves =
      self.result.match(cotangent, {"vjp", "the cotangent", "the function's result",
                                    "give the pullback one cotangent like that result", true});
  return self.primals.rebuild(without_gil([&] { return self.flat(leaves); }));
}

}  // namespace

void bind_products(nb::module_& module) {
  nb::class_<Pullback>(module, "Pullback", nb::is_final(), nb::is_weak_referenceable(),
                       "What `vjp` gives. It may be called many times, from any thread.")
      .def("__call__", pull_back, "cotangent"_a.none(),
           nb::sig("def __call__(self, cotangent: Any) -> tuple[Any, ...]"),
           "A cotangent for each primal, from one that is like the result. None means zeros.");
  module.def("jvp", jvp, "fun"_a, "primals"_a, "tangents"_a, "has_aux"_a = false,
             nb::sig("def jvp(fun: Callable[..., Any], primals: Sequence[Any], tangents: "
                     "Sequence[Any], has_aux: bool = False) -> tuple[Any, ...]"),
             "`(fun(*primals), its derivative along tangents)`, by forward mode.\n\n"
             "Each tangent is a tree like its primal, in which None means zeros. With `has_aux`,\n"
             "`fun` returns `(value, aux)`, and `aux` comes third.");
  module.def(
      "vjp", vjp, "fun"_a, "primals"_a, "has_aux"_a = false,
      nb::sig("def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> "
              "tuple[Any, ...]"),
      "`(fun(*primals), pullback)`, by reverse mode.\n\n"
      "`pullback(v)` is the conjugate transpose of the Jacobian times `v`, as a tuple with a\n"
      "tree for each primal. With `has_aux`, `fun` returns `(value, aux)`, and `aux` comes\n"
      "third.");
  module.def(
      "hvp", hvp, "fun"_a, "primals"_a, "tangents"_a,
      nb::sig("def hvp(fun: Callable[..., Any], primals: Sequence[Any], tangents: "
              "Sequence[Any]) -> Any"),
      "The Hessian of the scalar `fun` at `primals` times `tangents`, by forward over reverse\n"
      "mode. It is a tree like the primal if there is one, and else a tuple of them.");
}

}  // namespace tenfold::python
