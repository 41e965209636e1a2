#pragma once

#include <string_view>

#include "python/src/module.h"

namespace tenfold::python {

/// One call of what `grad`, `vmap` or the like has returned.
struct Invocation {
  std::string_view op;
  nb::object function;
  /// What the transform was given besides the function.
  nb::tuple options;
  nb::tuple positional;
  nb::dict keywords;
};

/// A `tenfold.Transformed`. `op` names the function below that serves its calls.
nb::object transformed(const char* op, nb::handle function, const nb::tuple& options);

// These take the options (argnums, has_aux, holomorphic).
nb::object call_grad(const Invocation& call);
nb::object call_value_and_grad(const Invocation& call);
nb::object call_jacfwd(const Invocation& call);
nb::object call_jacrev(const Invocation& call);
nb::object call_hessian(const Invocation& call);

/// It takes the options (in_axes, out_axes, axis_size).
nb::object call_vmap(const Invocation& call);
/// It takes the options (StaticArguments' positions, its names).
nb::object call_checkpoint(const Invocation& call);
nb::object call_without_tape(const Invocation& call);

}  // namespace tenfold::python
