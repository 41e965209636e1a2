#include "python/src/gil.h"

#include <unistd.h>

#include <algorithm>

namespace tenfold::python {
namespace {

/// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
/// stack. That would run destructors which need the GIL and abort the process, so the thread is
/// parked instead, as later versions do themselves.
template <class Call>
auto park_at_shutdown(const Call& call) noexcept {
  try {
    return call();
  } catch (...) {
    for (;;) pause();
  }
}

}  // namespace

void Unlocked::lock() noexcept {
  park_at_shutdown([this] { PyEval_RestoreThread(thread_); });
}

Locked::Locked() noexcept : state_(park_at_shutdown([] { return PyGILState_Ensure(); })) {}

PyObject* call_python(PyObject* function, PyObject* positional, PyObject* keywords) noexcept {
  return park_at_shutdown([&] { return PyObject_Call(function, positional, keywords); });
}

void Work::add(const Shape& shape) {
  if (shape.empty() || (previous_ != nullptr && *previous_ == shape)) return;
  previous_ = &shape;
  for (const Dim extent : shape) elements_ *= std::max(static_cast<double>(extent.bits()), 1.0);
}

}  // namespace tenfold::python
