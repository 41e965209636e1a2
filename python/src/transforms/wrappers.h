#pragma once

#include <string>
#include <string_view>

#include "python/src/module.h"

// A wrapper is an object that stands for a function. It keeps its Python objects in its `__dict__`,
// where the garbage collector sees them.

namespace tenfold::python {

/// Gives `self` the name, docstring and signature of `function`, which becomes its `__wrapped__`.
/// `arguments` are those of its constructor, and become its `_arguments`.
void wrap(std::string_view op, nb::handle self, nb::handle function, const nb::tuple& arguments);

/// Lets instances of `type` be methods, and be copied and pickled.
void bind_wrapper_methods(nb::handle type);

/// A generic class of wrappers, whose `__call__` is `call`.
template <class T, class Call>
nb::class_<T> bind_wrapper(nb::module_& module, const char* name, Call call, const char* doc) {
  const std::string signature = "class " + std::string(name) + "(typing.Generic[_Result])";
  nb::class_<T> type(module, name, nb::is_final(), nb::dynamic_attr(), nb::is_generic(),
                     nb::is_weak_referenceable(), nb::sig(signature.c_str()), doc);
  type.def("__call__", call,
           nb::sig("def __call__(self, /, *args: Any, **kwargs: Any) -> _Result"));
  bind_wrapper_methods(type);
  return type;
}

}  // namespace tenfold::python
