#include "tenfold/logging.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <string_view>

#include "python/src/module.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

/// A message may hold a path, which need not be UTF-8.
nb::object as_text(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void set_python_log_callback(nb::handle function) {
  if (function.is_none()) return set_log_callback({});
  check_callable("set_log_callback", function);
  set_log_callback(
      [held = kept(nb::borrow(function))](std::string_view topic, std::string_view message) {
        if (!nb::is_alive()) return;
        const Locked gil;
        try {
          call_with(*held, nb::make_tuple(as_text(topic), as_text(message)));
        } catch (nb::python_error& error) {
          // Ctrl-C may have struck in the callback, and was meant for the program.
          if (error.matches(PyExc_KeyboardInterrupt)) return PyErr_SetInterrupt();
          error.discard_as_unraisable(*held);
        }
      });
}

}  // namespace

void bind_logging(nb::module_& module) {
  module.def("log_topics", log_topics, "The topics that are logged, with commas between them.");
  module.def(
      "set_log_topics", set_log_topics, "topics"_a,
      "Logs 'all', or some of 'recompile,compile,disk_cache', or with '' nothing. It starts\n"
      "as TENFOLD_LOG.");
  module.def("set_log_callback", set_python_log_callback, "callback"_a.none(),
             nb::sig("def set_log_callback(callback: Callable[[str, str], object] | None) -> None"),
             "Has any thread call `callback(topic, message)` in place of writing to the standard\n"
             "error. None undoes it.");
}

}  // namespace tenfold::python
