#include "tenfold/tape.h"

#include <optional>
#include <vector>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/transformed.h"

namespace tenfold::python {
namespace {

/// What `no_grad()` gives. It has no state, so any number of threads and blocks can share one.
struct PausedTape {};

/// The setting outside each `with no_grad()` that this thread is in.
thread_local std::vector<bool> outer_settings;

void enter(const PausedTape& /*self*/) { outer_settings.push_back(detail::pause_tape()); }

void leave(const PausedTape& /*self*/, const nb::args& /*exception*/) {
  if (outer_settings.empty()) {
    throw ArgumentError("no_grad: this thread is leaving a block that it did not enter");
  }
  detail::resume_tape(outer_settings.back());
  outer_settings.pop_back();
}

nb::object decorate(nb::handle function) {
  const nb::module_ inspect = nb::module_::import_("inspect");
  for (const char* test : {"isgeneratorfunction", "iscoroutinefunction", "isasyncgenfunction"}) {
    if (from_python<bool>(inspect.attr(test)(function))) {
      throw ArgumentError(
          "no_grad: the body of a generator or coroutine runs after the call has returned; use "
          "`with no_grad():` inside it, around code that does not yield");
    }
  }
  return transformed("no_grad", function, nb::tuple());
}

nb::object pause_tape(nb::handle function) {
  return function.is_none() ? nb::cast(PausedTape()) : decorate(function);
}

nb::object set_requires_grad(nb::pointer_and_handle<TensorObject> self, nb::handle flag) {
  const bool wanted = from_python<bool>(flag);
  self.p->update([&](Tensor& x) { x.requires_grad_(wanted); });
  return nb::borrow(self.h);
}

void backward(const Tensor& x, const std::optional<Tensor>& seed, std::optional<bool> retain_graph,
              nb::handle create_graph, const std::optional<Tensor>& gradient) {
  if (seed && gradient) {
    throw ArgumentError("backward: `gradient` is another name for `seed`; give only one");
  }
  const BackwardOptions options{seed ? seed : gradient, retain_graph,
                                from_python<bool>(create_graph)};
  const Unlocked others_run;
  x.backward(options);
}

// A leaf's gradient has a lock, whose holder may need the GIL to drop a rule.

nb::object gradient_of(const Tensor& x) {
  const Tensor gradient = without_gil([&] { return x.grad(); });
  return gradient.defined() ? to_python(gradient) : nb::none();
}

void set_gradient(const Tensor& x, std::optional<Tensor> gradient) {
  const Unlocked others_run;
  if (!gradient) return x.clear_grad();
  x.set_grad(*gradient);
}

}  // namespace

nb::object call_without_tape(const Invocation& call) {
  const NoGrad paused;
  return checked(call_python(call.function.ptr(), call.positional.ptr(), call.keywords.ptr()));
}

void bind_tape_methods(nb::class_<TensorObject>& tensor) {
  tensor
      .def("requires_grad_", set_requires_grad, "flag"_a = true,
           nb::sig("def requires_grad_(self, flag: bool = True) -> tenfold.Tensor"),
           "Makes this object a leaf of the tape, or takes it off the tape, and returns it.")
      .def_prop_rw(
          "requires_grad", [](const TensorObject& self) { return self.value().requires_grad(); },
          [](nb::pointer_and_handle<TensorObject> self, nb::handle flag) {
            set_requires_grad(self, flag);
          },
          nb::for_setter(nb::sig("def requires_grad(self, flag: bool, /) -> None")),
          "True of a leaf, and of what the tape has seen computed from one. Assigning to it\n"
          "calls `requires_grad_`.")
      .def("backward", backward, "seed"_a = nb::none(), "retain_graph"_a = nb::none(),
           "create_graph"_a = false, nb::kw_only(), "gradient"_a = nb::none(),
           nb::sig("def backward(self, seed: numpy.typing.ArrayLike | None = None, retain_graph: "
                   "bool | None = None, create_graph: bool = False, *, gradient: "
                   "numpy.typing.ArrayLike | None = None) -> None"),
           "Adds this tensor's gradient to the `grad` of each leaf that it comes from.\n\n"
           "`seed`, or `gradient`, is its cotangent, which only one real number can do without.\n"
           "The tape is freed unless `retain_graph` is set. With `create_graph` it is kept, and\n"
           "the gradients are on it too.")
      .def_prop_rw("grad", gradient_of, set_gradient, nb::for_setter(nb::arg("gradient").none()),
                   nb::for_getter(nb::sig("def grad(self) -> tenfold.Tensor | None")),
                   nb::for_setter(nb::sig(
                       "def grad(self, gradient: numpy.typing.ArrayLike | None, /) -> None")),
                   "What `backward` has added up for this leaf, or None. Assigning None clears it.")
      .def(
          "clear_grad", [](const Tensor& x) { set_gradient(x, std::nullopt); },
          "Forgets this leaf's gradient.")
      .def(
          "detach", [](const Tensor& x) { return x.detach(); },
          "The same value, as a constant to the tape and to every transform.");
}

void bind_tape(nb::module_& module) {
  nb::class_<PausedTape>(module, "NoGrad", nb::is_final(), "What `no_grad()` gives.")
      .def("__enter__", enter)
      .def("__exit__", leave)
      .def(
          "__call__", [](const PausedTape& /*self*/, nb::handle fun) { return decorate(fun); },
          "fun"_a,
          nb::sig(
              "def __call__(self, fun: Callable[..., _Result]) -> tenfold.Transformed[_Result]"));
  module.def("no_grad", pause_tape, "fun"_a = nb::none(),
             nb::sig("def no_grad(fun: None = None) -> tenfold.NoGrad"),
             "Stops this thread's tape from recording, as a context manager or a decorator.\n\n"
             "Leaves may then be updated in place. A transform that is called meanwhile still\n"
             "differentiates. Inside a transform it is an error: use `stop_gradient` there.");
  module.def("no_grad", pause_tape, "fun"_a,
             nb::sig("def no_grad(fun: Callable[..., _Result]) -> tenfold.Transformed[_Result]"),
             "The decorator, without its parentheses.");
  module.def("is_grad_enabled", is_grad_enabled, "Whether the tape records this thread's ops.");
}

}  // namespace tenfold::python
