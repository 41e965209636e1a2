#include "python/src/transforms/transformed.h"

#include <algorithm>
#include <cstddef>
#include <new>
#include <string>

#include "python/src/transforms/bindings.h"
#include "python/src/transforms/wrappers.h"
#include "tenfold/error.h"

namespace tenfold::python {
namespace {

struct Transformed {
  std::string_view op;
  nb::object (*serve)(const Invocation& call);
  std::size_t options;
};

constexpr Transformed transforms[] = {
    {"grad", call_grad, 3},
    {"value_and_grad", call_value_and_grad, 3},
    {"jacfwd", call_jacfwd, 3},
    {"jacrev", call_jacrev, 3},
    {"hessian", call_hessian, 3},
    {"vmap", call_vmap, 3},
    {"checkpoint", call_checkpoint, 2},
    {"no_grad", call_without_tape, 0},
};

using TransformedObject = nb::pointer_and_handle<Transformed>;

void construct(TransformedObject self, const nb::str& op, nb::handle function,
               const nb::tuple& options) {
  const auto* const found =
      std::ranges::find(transforms, std::string_view(op.c_str()), &Transformed::op);
  if (found == std::end(transforms) || found->options != options.size()) {
    throw ArgumentError("there is no transform named " + std::string(op.c_str()) +
                        " that takes these options; call the transform itself");
  }
  wrap(found->op, self.h, function, nb::make_tuple(op, function, options));
  new (self.p) Transformed(*found);
}

nb::object call(TransformedObject self, const nb::args& positional, const nb::kwargs& keywords) {
  const nb::object arguments = self.h.attr("_arguments");
  return self.p->serve({self.p->op, arguments[1], nb::tuple(arguments[2]), positional, keywords});
}

}  // namespace

nb::object transformed(const char* op, nb::handle function, const nb::tuple& options) {
  return nb::type<Transformed>()(op, function, options);
}

void bind_transforms(nb::module_& module) {
  bind_wrapper<Transformed>(module, "Transformed", call,
                            "A function that `grad`, `vmap` or another transform has made.")
      .def("__init__", construct, "transform"_a, "fun"_a.none(), "options"_a,
           nb::sig("def __init__(self, transform: str, fun: Callable[..., Any], options: "
                   "tuple[Any, ...]) -> None"),
           "For pickle. Call the transform instead.")
      .def("__repr__",
           [](nb::handle self) { return nb::str("{}({!r})").format(*self.attr("_arguments")); });
  bind_gradients(module);
  bind_products(module);
  bind_vmap(module);
  bind_control_flow(module);
  bind_traced_calls(module);
  bind_custom_rules(module);
  bind_tape(module);
}

}  // namespace tenfold::python
