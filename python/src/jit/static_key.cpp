#include "python/src/jit/static_key.h"

#include <bit>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/implicit_reads.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"

namespace tenfold::python {
namespace {

constexpr const char* table_name = "_static_objects";

/// A program that makes a new object for each call must not fill memory with them.
constexpr std::size_t most_objects = 4096;

/// Maps each object's key to (its number, whatever shows that the key still means that object).
nb::dict table_of(nb::handle owner) {
  nb::object table = nb::getattr(owner, table_name, nb::none());
  if (!nb::isinstance<nb::dict>(table) || nb::len(table) >= most_objects) {
    table = nb::dict();
    nb::setattr(owner, table_name, table);
  }
  return nb::borrow<nb::dict>(table);
}

std::uint64_t record(const nb::dict& table, nb::handle key, nb::handle witness) {
  static std::uint64_t last_number = 0;
  const std::uint64_t number = ++last_number;
  table[key] = nb::make_tuple(number, witness);
  return number;
}

nb::object find(const nb::dict& table, nb::handle key) {
  PyObject* const entry = PyDict_GetItemWithError(table.ptr(), key.ptr());
  if (entry == nullptr && PyErr_Occurred() != nullptr) throw nb::python_error();
  return nb::borrow(entry);
}

bool is_array(nb::handle value) {
  return TensorObject::of(value) != nullptr ||
         (!value.is_type() && nb::hasattr(value, "__array_interface__"));
}

/// What a container holds beside its items or fields, as a masked array does its mask.
nb::list other_state(nb::handle container) {
  nb::list state;
  const nb::handle type = container.type();
  if (PyDict_Check(container.ptr()) && nb::hasattr(type, "default_factory")) {
    state.append(container.attr("default_factory"));
  }
  if (Py_TYPE(container.ptr())->tp_dictoffset == 0) return state;
  const nb::object attributes = nb::getattr(container, "__dict__", nb::none());
  // Some dicts are their own __dict__.
  if (!nb::isinstance<nb::dict>(attributes) || attributes.is(container)) return state;
  const auto fields = nb::cast<nb::dict>(nb::getattr(type, "__dataclass_fields__", nb::dict()));
  for (const auto [name, value] : nb::borrow<nb::dict>(attributes)) {
    if (!fields.contains(name)) state.append(nb::make_tuple(name, value));
  }
  return state;
}

}  // namespace

void check_nesting(std::string_view op, int depth) {
  constexpr int deepest = 256;
  if (depth > deepest) {
    throw ArgumentError(std::string(op) + ": a container holds itself, or they nest more than " +
                        std::to_string(deepest) + " deep");
  }
}

void StaticKey::forget_objects(nb::handle owner) { nb::setattr(owner, table_name, nb::none()); }

void StaticKey::append_tag(char tag, std::uint64_t number) {
  append_tag(tag);
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void StaticKey::append_bytes(char tag, const void* data, std::size_t size) {
  append_tag(tag, size);
  bytes_.append(static_cast<const char*>(data), size);
}

void StaticKey::append_identity(nb::handle object) {
  // A weak reference lets the object die, and tells a later one at the same address from it.
  const bool is_weak = PyType_SUPPORTS_WEAKREFS(Py_TYPE(object.ptr())) != 0;
  const nb::dict table = table_of(owner_);
  const nb::object address = checked(PyLong_FromVoidPtr(object.ptr()));
  if (const nb::object entry = find(table, address)) {
    const nb::object witness = entry[1];
    if (witness.is(object) || (PyWeakref_CheckRef(witness.ptr()) && witness().is(object))) {
      append_tag('@', nb::cast<std::uint64_t>(entry[0]));
      return;
    }
  }
  const nb::object witness = is_weak ? nb::weakref(object) : nb::borrow(object);
  append_tag('@', record(table, address, witness));
}

void StaticKey::append_by_equality(nb::handle value) {
  if (Py_TYPE(value.ptr())->tp_hash == PyObject_HashNotImplemented) {
    throw ArgumentError("jit: a static argument must be hashable, and " + class_name(value) +
                        " is not");
  }
  const nb::dict table = table_of(owner_);
  const nb::tuple key = nb::make_tuple(value.type(), value);
  const nb::object entry = find(table, key);
  append_tag('=', entry ? nb::cast<std::uint64_t>(entry[0]) : record(table, key, nb::none()));
}

bool StaticKey::append_builtin(nb::handle value) {
  PyObject* const object = value.ptr();
  if (value.is_none() || PyBool_Check(object)) {
    append_tag(value.is_none() ? 'N' : object == Py_True ? 'T' : 'F');
  } else if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const auto number = static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(object, &overflow));
    append_tag(overflow == 0 ? 'i' : 'I', number);
    if (overflow != 0) append_builtin(checked(PyNumber_ToBase(object, 16)));
  } else if (PyFloat_Check(object)) {
    append_tag('f', std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(object)));
    return PyFloat_CheckExact(object);
  } else if (PyComplex_Check(object)) {
    const Py_complex parts = PyComplex_AsCComplex(object);
    append_bytes('c', &parts, sizeof parts);
    return PyComplex_CheckExact(object);
  } else if (PyUnicode_CheckExact(object)) {
    const int width = PyUnicode_KIND(object);
    append_bytes(static_cast<char>('0' + width), PyUnicode_DATA(object),
                 static_cast<std::size_t>(width * PyUnicode_GET_LENGTH(object)));
  } else if (const std::optional<Dim> size = symbolic_size(value)) {
    append_tag('d', static_cast<std::uint64_t>(size->bits()));
  } else if (PyBytes_CheckExact(object)) {
    append_bytes('b', PyBytes_AS_STRING(object), static_cast<std::size_t>(Py_SIZE(object)));
  } else {
    return false;
  }
  return true;
}

bool StaticKey::append_container(nb::handle value, int depth) {
  PyObject* const object = value.ptr();
  nb::object items;
  if (is_list_or_tuple(value) || PyAnySet_Check(object)) {
    items = nb::borrow(value);
  } else if (PyDict_Check(object)) {
    items = value.attr("items")();
  } else if (PySlice_Check(object)) {
    items = nb::make_tuple(value.attr("start"), value.attr("stop"), value.attr("step"));
  } else if (is_array(value)) {
    const nb::object array = read_with_numpy("jit", value);
    const nb::object dtype = array.attr("dtype");
    const bool holds_objects = nb::cast<bool>(dtype.attr("hasobject"));
    items = nb::make_tuple(nb::str(dtype), array.attr("shape"),
                           array.attr(holds_objects ? "tolist" : "tobytes")());
  } else if (nb::hasattr(value.type(), "__dataclass_fields__")) {
    nb::list fields;
    for (const nb::handle field : value.type().attr("__dataclass_fields__")) {
      fields.append(nb::getattr(value, field, nb::none()));
    }
    items = fields;
  } else {
    return false;
  }
  if (!PyTuple_CheckExact(object)) {
    append_identity(value.type());
    append_value(nb::tuple(other_state(value)), depth + 1);
  }
  const nb::tuple snapshot(items);
  append_tag('(', snapshot.size());
  for (const nb::handle item : snapshot) append_value(item, depth + 1);
  return true;
}

void StaticKey::append_value(nb::handle value, int depth) {
  check_nesting("jit", depth);
  if (append_builtin(value)) return;
  const bool compares_by_identity =
      Py_TYPE(value.ptr())->tp_richcompare == PyBaseObject_Type.tp_richcompare;
  // This tag binds what follows to the bits that a type derived from float has just appended.
  append_tag('o');
  if (compares_by_identity) {
    append_identity(value);
  } else if (!append_container(value, depth)) {
    append_by_equality(value);
  }
}

}  // namespace tenfold::python
