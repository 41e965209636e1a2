#pragma once

#include <utility>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// What Python sees as `tenfold.Tensor`: one handle, to which updates give new values.
class TensorObject {
 public:
  explicit TensorObject(Tensor value) : value_(std::move(value)) {}

  /// Null unless `object` is a `tenfold.Tensor`.
  static TensorObject* of(nb::handle object);

  /// The reference is good until Python code runs or the GIL is released.
  const Tensor& value() const {
    if (!value_.defined()) [[unlikely]] {
      wait_for_update();
    }
    return value_;
  }

  /// Calls `change` on the handle. It is taken out of the object for the time, so that it can be
  /// the only one and the GIL can be released; other threads that want it wait.
  template <class Change>
  void update(const Change& change) {
    const bool is_large = Work(value()).is_large();
    Tensor taken = std::move(value_);
    try {
      const Unlocked others_run(is_large);
      change(taken);
    } catch (...) {
      value_ = std::move(taken);
      throw;
    }
    value_ = std::move(taken);
  }

 private:
  void wait_for_update() const;

  Tensor value_;
};

// Each adds one family of methods to the class.

void bind_operators(nb::class_<TensorObject>& tensor);
void bind_subscripts(nb::module_& module, nb::class_<TensorObject>& tensor);
void bind_export(nb::class_<TensorObject>& tensor);

}  // namespace tenfold::python
