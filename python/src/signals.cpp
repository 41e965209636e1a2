#include "python/src/signals.h"

#include <atomic>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/interrupts.h"

namespace tenfold::python {
namespace {

/// Python runs handlers on no other, so no other need wait for the GIL.
std::atomic<unsigned long> main_thread = 0;

void run_signal_handlers() {
  if (PyThread_get_thread_ident() != main_thread) return;
  const Locked gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

void let_signals_interrupt_loops() {
  const nb::object thread = nb::module_::import_("threading").attr("main_thread")();
  main_thread = nb::cast<unsigned long>(thread.attr("ident"));
  nb::module_::import_("os").attr("register_at_fork")(
      "after_in_child"_a = nb::cpp_function([] { main_thread = PyThread_get_thread_ident(); }));
  detail::set_interrupt_check(run_signal_handlers);
}

}  // namespace tenfold::python
