#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/gil.h"
#include "python/src/module.h"
#include "python/src/trees/structure.h"
#include "tenfold/tensor.h"

// Transforms run with the GIL released, and call back into Python.

namespace tenfold::python {

template <class Compute>
auto without_gil(const Compute& compute) {
  const Unlocked others_run;
  return compute();
}

/// `body` as a function of tensors that holds the GIL, and refuses to give a stand-in to an object
/// that it captures. It is copied without the GIL, so `body` must hold no Python object itself.
template <class Body>
auto callback(Body body) {
  return [body = std::move(body)](std::span<const Tensor> leaves) {
    const Locked gil;
    const TraceScope scope;
    return body(leaves);
  };
}

/// A value that holds Python objects, for the library to keep and to drop on any thread.
template <class T>
std::shared_ptr<T> kept(T value) {
  return {new T(std::move(value)), [](const T* doomed) {
            // Once Python has gone, its objects can only be left alone.
            if (!nb::is_alive()) return;
            const Locked gil;
            delete doomed;
          }};
}

inline nb::object call_with(nb::handle function, const nb::tuple& arguments) {
  return checked(call_python(function.ptr(), arguments.ptr(), nullptr));
}

/// Calls `function` with the arguments of a call, made again of these leaves.
inline nb::object call_with(nb::handle function, const Structure& arguments,
                            std::span<const Tensor> leaves) {
  return arguments.call(function, arguments.rebuild(leaves));
}

/// Throws DTypeError unless `function` can be called.
void check_callable(std::string_view op, nb::handle function);

/// The two items of what a function returned, or ArgumentError: "op: `expected`, not ...".
std::pair<nb::object, nb::object> as_pair(std::string_view op, nb::handle result,
                                          std::string_view expected);

}  // namespace tenfold::python
