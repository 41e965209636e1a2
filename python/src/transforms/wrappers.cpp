#include "python/src/transforms/wrappers.h"

#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

nb::object bind_to_instance(nb::handle self, nb::handle instance, nb::handle /*owner*/) {
  if (instance.is_none()) return nb::borrow(self);
  return checked(PyMethod_New(self.ptr(), instance.ptr()));
}

/// A decorated function is pickled by name, as it has taken the name of what it wraps. Any other
/// is made again, with its rules but without its traces.
nb::object reduce(nb::handle self) {
  nb::object name = nb::getattr(self, "__qualname__", nb::str(""));
  nb::object found =
      nb::module_::import_("sys").attr("modules").attr("get")(self.attr("__module__"));
  for (const nb::handle part : name.attr("split")(".")) {
    found = nb::getattr(found, part, nb::none());
  }
  if (found.is(self)) return name;
  const nb::dict state;
  if (nb::hasattr(self, "_rules")) state["_rules"] = self.attr("_rules");
  return nb::make_tuple(self.type(), self.attr("_arguments"), state);
}

}  // namespace

void wrap(std::string_view op, nb::handle self, nb::handle function, const nb::tuple& arguments) {
  check_callable(op, function);
  // The function's own attributes are not copied: those of a callable object could be anything.
  nb::module_::import_("functools")
      .attr("update_wrapper")(self, function, "updated"_a = nb::tuple());
  self.attr("_arguments") = arguments;
}

void bind_wrapper_methods(nb::handle type) {
  nb::cpp_function_def(reduce, nb::scope(type), nb::name("__reduce__"), nb::is_method(),
                       nb::sig("def __reduce__(self) -> Any"));
  nb::cpp_function_def(
      bind_to_instance, nb::scope(type), nb::name("__get__"), nb::is_method(), "instance"_a.none(),
      "owner"_a = nb::none(),
      nb::sig("def __get__(self, instance: object, owner: object = None) -> typing.Self"));
}

}  // namespace tenfold::python
