#include "tenfold/profiler.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <new>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/module.h"

namespace tenfold::python {
namespace {

/// An extension's name need not be UTF-8.
nb::str as_text(const std::string& text) {
  return nb::steal<nb::str>(
      checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace")).release());
}

nb::str describe(const ProfileRow& row) {
  return nb::
      str("ProfileRow(name={!r}, kind={!r}, device={}, calls={}, seconds={}, bytes={}, flops={})")
          .format(as_text(row.name), row.kind, to_string(row.device), row.calls, row.seconds,
                  row.bytes, row.flops);
}

nb::str table_of(const Profiler& profiler) { return as_text(profiler.table()); }

}  // namespace

void bind_profiler(nb::module_& module) {
  nb::class_<ProfileRow>(module, "ProfileRow",
                         "The sums over all runs of one op, or of one step of compiled code.")
      .def_prop_ro("name", [](const ProfileRow& row) { return as_text(row.name); })
      .def_ro("kind", &ProfileRow::kind, "'eager', 'compiled' or 'compiler'.")
      .def_prop_ro("device", [](const ProfileRow& row) { return row.device; })
      .def_ro("calls", &ProfileRow::calls)
      .def_ro("seconds", &ProfileRow::seconds, "Without what has rows of its own.")
      .def_ro("bytes", &ProfileRow::bytes)
      .def_ro("flops", &ProfileRow::flops)
      .def("__repr__", describe);

  const auto others_run = nb::call_guard<Unlocked>();
  nb::class_<Profiler>(module, "Profiler",
                       "Records what all threads run, from its creation until `stop` or the end\n"
                       "of its `with` block.")
      .def(
          "__init__",
          [](Profiler* self, std::size_t max_events, bool by_shape) {
            new (self) Profiler({max_events, by_shape});
          },
          nb::kw_only(), "max_events"_a = ProfilerOptions().max_events, "by_shape"_a = false)
      .def(
          "__enter__", [](nb::handle self) { return self; },
          nb::sig("def __enter__(self) -> Profiler"))
      .def("__exit__", [](Profiler& self, const nb::args& /*exception*/) { self.stop(); })
      .def("stop", &Profiler::stop, others_run)
      .def("rows", &Profiler::rows, others_run, "The one with the most time first.")
      .def("table", table_of)
      .def("__str__", table_of)
      .def("chrome_trace", &Profiler::chrome_trace, others_run,
           "JSON in the Trace Event Format, which Perfetto and chrome://tracing show.")
      .def("save_chrome_trace", &Profiler::save_chrome_trace, others_run, "path"_a)
      .def("dropped_events", &Profiler::dropped_events, others_run,
           "How many events the trace had no room for.");
}

}  // namespace tenfold::python
