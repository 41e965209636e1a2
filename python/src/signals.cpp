#include "python/src/signals.h"

#include <atomic>
#include <stdexcept>
#include <utility>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/detail/interrupts.h"

namespace tenfold::python {
namespace {

/// Python runs handlers on no other, so no other need wait for the GIL.
std::atomic<unsigned long> main_thread = 0;

thread_local const std::atomic<bool>* stop_flag = nullptr;

void check_for_interrupt() {
  if (stop_flag != nullptr && *stop_flag) throw std::runtime_error("the work was given up");
  // A small op keeps the GIL, and with it references that a handler could leave dangling.
  if (PyThread_get_thread_ident() != main_thread || PyGILState_Check() != 0) return;
  const Locked gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

void let_signals_interrupt_work() {
  const nb::object thread = nb::module_::import_("threading").attr("main_thread")();
  main_thread = nb::cast<unsigned long>(thread.attr("ident"));
  nb::module_::import_("os").attr("register_at_fork")(
      "after_in_child"_a = nb::cpp_function([] { main_thread = PyThread_get_thread_ident(); }));
  detail::set_interrupt_check(check_for_interrupt);
}

StoppedBy::StoppedBy(const std::atomic<bool>& flag) : outer_(std::exchange(stop_flag, &flag)) {}

StoppedBy::~StoppedBy() { stop_flag = outer_; }

}  // namespace tenfold::python
