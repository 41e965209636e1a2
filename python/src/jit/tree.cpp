#include "python/src/jit/tree.h"

#include <string>
#include <utility>

#include "python/src/arrays/dtypes.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/creation.h"
#include "tenfold/trace_cache.h"

namespace tenfold::python {
namespace {

/// Moves the last `count` values into a tuple.
nb::object pop_tuple(std::vector<nb::object>& values, std::size_t count) {
  nb::object tuple = checked(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (; count > 0; --count) {
    PyTuple_SET_ITEM(tuple.ptr(), count - 1, values.back().release().ptr());
    values.pop_back();
  }
  return tuple;
}

nb::object make_dict(nb::handle keys, nb::handle values) {
  nb::dict dict;
  for (Py_ssize_t i = 0; i < Py_SIZE(keys.ptr()); ++i) {
    dict[nb::handle(PyTuple_GET_ITEM(keys.ptr(), i))] =
        nb::handle(PyTuple_GET_ITEM(values.ptr(), i));
  }
  return dict;
}

}  // namespace

std::vector<nb::object> Structure::rebuild(std::span<const Tensor> leaves,
                                           std::vector<nb::object>* leaf_objects) const {
  std::vector<nb::object> values;
  auto leaf = leaves.begin();
  for (const Node& node : nodes_) {
    const auto children = [&] { return pop_tuple(values, node.children); };
    switch (node.kind) {
      case Kind::Leaf:
        values.push_back(to_python(*leaf++));
        if (leaf_objects != nullptr) leaf_objects->push_back(values.back());
        break;
      case Kind::Constant: values.push_back(node.detail); break;
      case Kind::Tuple: values.push_back(children()); break;
      case Kind::List: values.push_back(nb::list(children())); break;
      case Kind::NamedTuple: values.push_back(node.detail.attr("_make")(children())); break;
      case Kind::Dict: values.push_back(make_dict(node.detail, children())); break;
    }
  }
  return values;
}

void Flattener::add_constant(nb::handle value) {
  structure.nodes_.push_back({.kind = Structure::Kind::Constant, .detail = nb::borrow(value)});
}

void Flattener::add_leaf(Tensor leaf, nb::handle source) {
  sources.push_back(nb::borrow(source));
  if (key_ != nullptr) key_->append_tag('*');
  structure.nodes_.push_back({.kind = Structure::Kind::Leaf});
  leaves.push_back(std::move(leaf));
}

void Flattener::add_container(Structure::Kind kind, const nb::tuple& children, nb::object detail,
                              int depth) {
  check_nesting(depth);
  if (key_ != nullptr) {
    key_->append_tag('[', children.size());
    key_->append_tag(static_cast<char>(kind));
    if (detail) key_->append_value(detail);
  }
  for (const nb::handle child : children) add(child, depth + 1);
  structure.nodes_.push_back({kind, children.size(), std::move(detail)});
}

void Flattener::add(nb::handle value, int depth) {
  using Kind = Structure::Kind;
  PyObject* const object = value.ptr();
  if (const TensorObject* const tensor = TensorObject::of(value)) {
    add_leaf(tensor->value(), value);
  } else if (is_plain_number(value)) {
    const auto number = from_python<Scalar>(value);
    add_leaf(key_ != nullptr ? detail::weak_tensor(number) : scalar(number), value);
  } else if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
    add_container(PyList_Check(object) ? Kind::List : Kind::Tuple, nb::tuple(value), {}, depth);
  } else if (PyDict_CheckExact(object)) {
    add_container(Kind::Dict, nb::tuple(checked(PyDict_Values(object))), nb::tuple(value), depth);
  } else if (is_named_tuple(value)) {
    add_container(Kind::NamedTuple, nb::tuple(value), nb::borrow(value.type()), depth);
  } else if (value.is_none() || PyUnicode_Check(object) || nb::isinstance<DTypeObject>(value)) {
    if (key_ != nullptr) key_->append_value(value);
    add_constant(value);
  } else if (nb::hasattr(value, "__array__") || nb::hasattr(value, "__dlpack__")) {
    add_leaf(from_python<Tensor>(value), value);
  } else {
    throw DTypeError("jit: " + std::string(key_ != nullptr ? "an argument" : "a result") +
                     " holds a " + class_name(value) +
                     ", which is not an array, a number, a string, None, or a list, tuple, named "
                     "tuple or dict of them" +
                     (key_ != nullptr ? "; name it in static_argnums" : ""));
  }
}

bool is_named_tuple(nb::handle value) {
  return PyTuple_Check(value.ptr()) && nb::hasattr(value.type(), "_make");
}

}  // namespace tenfold::python
