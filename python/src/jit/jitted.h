#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "python/src/jit/static_arguments.h"
#include "python/src/module.h"
#include "tenfold/detail/trace_cache.h"

namespace tenfold::python {

/// What `jit` returns. The Python objects that it needs, the function among them, are in the
/// `__dict__` of its instance, where the garbage collector sees them.
///
/// The cache is used only with the GIL released: a trace takes the GIL to die, and may do so while
/// the cache is locked.
struct Jitted {
  Jitted(StaticArguments given, JitOptions options)
      : statics(std::move(given)), traces(std::move(options)) {}

  StaticArguments statics;
  /// If so, a first argument of the class `__objclass__` is static, and counts by its identity,
  /// unless it is a container.
  bool is_method = false;
  /// The function's positional ones, from when they are first needed.
  std::optional<std::vector<std::string>> parameters;
  detail::TraceCache traces;
};

using JittedObject = nb::pointer_and_handle<Jitted>;

/// `Jitted.__init__`.
void construct_jitted(JittedObject self, nb::handle function, nb::handle static_argnums,
                      nb::handle static_argnames, nb::handle dynamic, nb::handle donate_argnums,
                      bool background);

nb::object call_jitted(JittedObject self, const nb::args& positional, const nb::kwargs& keywords);

/// A Spec may stand for a tensor.
Explanation explain_jitted(JittedObject self, const nb::tuple& positional, const nb::dict& keywords,
                           std::optional<Device> device);

}  // namespace tenfold::python
