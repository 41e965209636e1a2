// What `copy` and `pickle` ask of a tensor.

#include <new>
#include <utility>

#include "python/src/arrays/export.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/tape.h"

namespace tenfold::python {
namespace {

/// A leaf of its own, so that the copy of a model does not train the original.
Tensor new_leaf(Tensor value, const Tensor& gradient) {
  value.requires_grad_();
  if (gradient.defined()) value.set_grad(gradient.detach());
  return value;
}

Tensor deep_copy(const Tensor& x, nb::handle /*memo*/) {
  return detail::is_tape_leaf(x) ? new_leaf(copy(x.detach()), x.grad()) : copy(x);
}

/// An array; for bfloat16, an array of its bits and the name of the dtype.
nb::object pickled(const Tensor& x) {
  if (x.dtype() != bfloat16) return to_numpy(x);
  return nb::make_tuple(to_numpy(bitcast(x, uint16)), "bfloat16");
}

Tensor unpickled(nb::handle elements) {
  if (!nb::isinstance<nb::tuple>(elements)) return from_python<Tensor>(elements);
  return bitcast(from_python<Tensor>(elements[0]), from_python<DType>(elements[1]));
}

/// The elements; for a leaf of the tape, its gradient or None; and the name of its GPU, if any.
nb::tuple state_of(nb::handle self) {
  const auto x = from_python<Tensor>(self);
  const bool is_leaf = detail::is_tape_leaf(x);
  if (!is_leaf) check_no_gradient_is_lost("pickle", x);
  nb::list state;
  state.append(pickled(x));
  if (is_leaf) {
    const nb::object gradient = self.attr("grad");
    state.append(gradient.is_none() ? gradient : pickled(from_python<Tensor>(gradient)));
  }
  if (!x.device().is_cpu()) state.append(to_string(x.device()).c_str());
  return nb::tuple(state);
}

void restore(TensorObject& self, const nb::tuple& state) {
  const nb::object elements = nb::handle(state)[0];
  const nb::handle last = state[state.size() - 1];
  const bool names_device = nb::isinstance<nb::str>(last);
  const Device device = names_device ? from_python<Device>(last) : cpu();
  const auto placed = [&](nb::handle array) { return value_on(unpickled(array), device); };
  Tensor x = placed(elements);
  if (state.size() > (names_device ? 2 : 1)) {
    x = new_leaf(x, state[1].is_none() ? Tensor() : placed(state[1]));
  }
  new (&self) TensorObject(std::move(x));
}

}  // namespace

void bind_pickling(nb::class_<TensorObject>& tensor) {
  tensor.def("__copy__", [](const Tensor& x) { return x; })
      .def("__deepcopy__", unlocked(deep_copy))
      .def("__getstate__", state_of, nb::sig("def __getstate__(self) -> object"))
      .def("__setstate__", restore, nb::sig("def __setstate__(self, state: object, /) -> None"));
}

}  // namespace tenfold::python
