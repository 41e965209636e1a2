#include "python/src/arrays/subscripts.h"

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"

namespace tenfold::python {
namespace {

/// `x.at`.
struct Indexer {
  Tensor array;
};

/// `x.at[index]`.
struct Selection {
  Tensor array;
  std::vector<Index> index;
};

Index to_index_item(nb::handle source) {
  PyObject* const object = source.ptr();
  if (PyLong_CheckExact(object)) return clamped_integer(source, INT64_MIN, INT64_MAX);
  if (PySlice_Check(object)) return to_slice(source);
  if (object == Py_None) return newaxis;
  if (object == Py_Ellipsis) return ellipsis;
  if (const std::optional<Dim> size = symbolic_size(source)) return size_value(*size);
  if (TensorObject::of(source) == nullptr && !PyBool_Check(object) &&
      PySequence_Check(object) == 0 && is_integer(source)) {
    return clamped_integer(source, INT64_MIN, INT64_MAX);
  }
  return to_positions(source);
}

std::vector<Index> to_index(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {to_index_item(key)};
  const auto items = nb::borrow<nb::tuple>(key);
  std::vector<Index> index;
  index.reserve(items.size());
  for (const nb::handle item : items) index.push_back(to_index_item(item));
  return index;
}

Tensor get_item(const Tensor& x, nb::handle key) {
  if (PyLong_CheckExact(key.ptr()) || PySlice_Check(key.ptr())) return x[to_index_item(key)];
  const std::vector<Index> index = to_index(key);
  Work work(x);
  bool is_view = true;
  for (const Index& item : index) {
    if (const Tensor* const positions = std::get_if<Tensor>(&item.item())) {
      work.add(*positions);
      is_view = false;
    }
  }
  const Unlocked others_run(!is_view && work.is_large());
  return x[std::span(index)];
}

/// True if nothing but the expression being evaluated refers to the object.
bool is_temporary(nb::handle object) {
#if PY_VERSION_HEX >= 0x030E0000
  return PyUnstable_Object_IsUniqueReferencedTemporary(object.ptr()) != 0;
#else
  return Py_REFCNT(object.ptr()) == 1;
#endif
}

void set_item(nb::pointer_and_handle<TensorObject> self, nb::handle key, const HeldOperand& held) {
  if (is_temporary(self.h)) {
    throw ArgumentError(
        "assignment to an index of a temporary tensor would be lost, since a view does not write "
        "through; write x[i, j] = v in place of x[i][j] = v, and p.grad = "
        "p.grad.at[i].set(v) in place of p.grad[i] = v");
  }
  const std::vector<Index> index = to_index(key);
  const Operand value = held.operand(is_inexact(self.p->value().dtype()));
  self.p->update([&](Tensor& x) { x.assign(std::span(index), value); });
}

auto updating(Tensor (IndexedUpdate::*combine)(const Operand&) &&) {
  return [combine](const Selection& self, const HeldOperand& held) {
    const Operand value = held.operand(is_inexact(self.array.dtype()));
    const Unlocked others_run(Work(self.array, value).is_large());
    return (self.array.at(std::span(self.index)).*combine)(value);
  };
}

std::int64_t length(const Tensor& x) {
  if (x.ndim() == 0) throw DTypeError("a tensor of rank 0 has no length, and cannot be iterated");
  return detail::decide_value("len() or iteration", x.shape()[0]);
}

nb::object iterate(const Tensor& x) {
  const nb::dict builtins = nb::builtins();
  const nb::object positions = builtins["range"](length(x));
  return builtins["map"](to_python(x).attr("__getitem__"), positions);
}

}  // namespace

Slice to_slice(nb::handle source) {
  if (!PySlice_Check(source.ptr())) throw IndexError("expected a slice, not " + class_name(source));
  const auto* const range = reinterpret_cast<const PySliceObject*>(source.ptr());
  const auto bound = [](nb::handle part) -> std::optional<Dim> {
    if (part.is_none()) return std::nullopt;
    if (const std::optional<Dim> size = symbolic_size(part)) return size;
    return clamped_integer(part, -far, far);
  };
  return {bound(range->start), bound(range->stop),
          detail::decide_value("the step of a slice", bound(range->step).value_or(1))};
}

Tensor to_positions(nb::handle source) {
  if (const TensorObject* const object = TensorObject::of(source)) return object->value();
  auto positions = nb::borrow(source);
  const nb::object dtype = nb::getattr(source, "dtype", nb::none());
  if (!dtype.is_none() && nb::isinstance(dtype, numpy().attr("dtype"))) {
    const char code = *nb::str(dtype.attr("kind")).c_str();
    // The largest unsigned positions must stay out of range, not wrap round to negative ones.
    if (code == 'u') positions = numpy().attr("minimum")(source.attr("astype")("uint64"), far);
    if (code == 'u' || code == 'i') positions = positions.attr("astype")("int64", "copy"_a = false);
  }
  try {
    const auto x = from_python<Tensor>(positions);
    return is_list_or_tuple(source) && x.shape().contains(0) ? astype(x, int64) : x;
  } catch (const DTypeError&) {
    throw IndexError("cannot index with this " + class_name(source) +
                     "; use integers that fit int64, slices, None, ..., or integer or bool arrays");
  }
}

void bind_subscripts(nb::module_& module, nb::class_<TensorObject>& tensor) {
  nb::class_<Selection>(module, "IndexedUpdate", nb::is_final(), "What `x.at[index]` gives.")
      .def("set", updating(&IndexedUpdate::set), "value"_a,
           "A tensor like `x` with `value` at the index. Of duplicate writes the last wins.")
      .def("add", updating(&IndexedUpdate::add), "value"_a,
           "A tensor like `x` with `value` added at the index. Duplicates all count.");
  nb::class_<Indexer>(module, "Indexer", nb::is_final(), "What `x.at` gives.")
      .def(
          "__getitem__",
          [](const Indexer& self, nb::handle key) { return Selection{self.array, to_index(key)}; },
          nb::arg().none());

  tensor.def("__getitem__", get_item, nb::arg().none())
      .def("__setitem__", set_item, nb::arg().none(), nb::arg())
      .def("__len__", length)
      .def("__iter__", iterate,
           nb::sig("def __iter__(self) -> collections.abc.Iterator[tenfold.Tensor]"))
      .def_prop_ro(
          "at", [](const Tensor& x) { return Indexer{x}; },
          "`x.at[index].set(v)` and `x.at[index].add(v)` give a new tensor and leave `x` alone.");
}

}  // namespace tenfold::python
