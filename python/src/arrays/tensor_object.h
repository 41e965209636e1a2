#pragma once

#include <cstdint>
#include <utility>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// Marks the run of a function that a transform calls, so that its own tensors can be told from
/// those that it captures. It needs the GIL.
class TraceScope {
 public:
  TraceScope() : outer_(std::exchange(current, ++started)) {}
  ~TraceScope() { current = outer_; }
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

  /// The number of this thread's innermost trace, or 0.
  static std::uint64_t innermost() { return current; }

 private:
  static inline std::uint64_t started = 0;
  static inline thread_local std::uint64_t current = 0;
  std::uint64_t outer_;
};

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
    const bool is_captured = this->is_captured();
    const Tensor old = is_captured ? value_ : Tensor();
    Tensor taken = std::move(value_);
    try {
      const Unlocked others_run(is_large);
      change(taken);
      if (is_captured && taken.is_traced()) refuse_traced_update();
    } catch (...) {
      value_ = is_captured ? old : taken;
      throw;
    }
    value_ = std::move(taken);
    was_updated_ = true;
  }

  /// Throws what `update` would if it gave the object this value.
  void check_can_hold(const Tensor& value) const {
    if (is_captured() && value.is_traced()) refuse_traced_update();
  }

  bool was_updated() const { return was_updated_; }

  /// Drops the value, so that any use is an error until `restore` gives the object another.
  void donate() {
    if (!is_donated_) value();
    value_ = Tensor();
    is_donated_ = true;
  }
  bool is_donated() const { return is_donated_; }
  void restore(Tensor value) {
    value_ = std::move(value);
    is_donated_ = false;
  }

 private:
  /// A stand-in means nothing once its transform ends, so an object that outlives it refuses one.
  bool is_captured() const {
    return TraceScope::innermost() != 0 && TraceScope::innermost() != made_in_;
  }

  void wait_for_update() const;

  [[noreturn]] static void refuse_traced_update();

  Tensor value_;
  std::uint64_t made_in_ = TraceScope::innermost();
  bool was_updated_ = false;
  bool is_donated_ = false;
};

// Each adds one family of methods to the class.

void bind_operators(nb::class_<TensorObject>& tensor);
void bind_subscripts(nb::module_& module, nb::class_<TensorObject>& tensor);
void bind_export(nb::class_<TensorObject>& tensor);
void bind_pickling(nb::class_<TensorObject>& tensor);
void bind_tape_methods(nb::class_<TensorObject>& tensor);
/// Comes after all the others.
void bind_quick_views(nb::class_<TensorObject>& tensor);

}  // namespace tenfold::python
