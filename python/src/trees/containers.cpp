#include "python/src/trees/containers.h"

#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"

namespace tenfold::python {
namespace {

using Kind = TreeNode::Kind;

// These live as long as the process.

/// Maps a class to its functions (flatten, unflatten).
nb::handle registered_classes;
/// Maps a dataclass, weakly, to the names of its (other, static) fields.
nb::handle known_dataclasses;
nb::handle ordered_dict;
nb::handle default_dict;

/// For Python code that runs at every call of a transformed function, as a daemon thread's may.
template <class... Arguments>
nb::object call(const nb::object& function, const Arguments&... arguments) {
  return checked(call_python(function.ptr(), nb::make_tuple(arguments...).ptr(), nullptr));
}

OpenContainer opened(TreeNode node, nb::tuple children) {
  node.children = children.size();
  return {std::move(node), std::move(children)};
}

nb::object field_names(nb::handle type) {
  nb::object names = call(known_dataclasses.attr("get"), type);
  if (!names.is_none()) return names;
  nb::list others;
  nb::list statics;
  for (const nb::handle field : nb::module_::import_("dataclasses").attr("fields")(type)) {
    const bool is_static = from_python<bool>(field.attr("metadata").attr("get")("static"));
    (is_static ? statics : others).append(field.attr("name"));
  }
  names = nb::make_tuple(nb::tuple(others), nb::tuple(statics));
  known_dataclasses[type] = names;
  return names;
}

nb::tuple read_fields(nb::handle object, nb::handle names) {
  nb::list values;
  for (const nb::handle name : names) values.append(nb::getattr(object, name));
  return nb::tuple(values);
}

/// It goes round the class's own `__setattr__`, which a frozen dataclass has.
void write_fields(nb::handle object, nb::handle names, nb::handle values) {
  std::size_t i = 0;
  for (const nb::handle name : names) {
    const nb::object value = values[i++];
    if (PyObject_GenericSetAttr(object.ptr(), name.ptr(), value.ptr()) != 0) {
      throw nb::python_error();
    }
  }
}

/// Its constructor does not run, since checks and conversions meant for values would be wrong for
/// stand-ins and gradients.
nb::object make_dataclass(const TreeNode& node, const nb::tuple& children) {
  nb::object object = nb::builtins()["object"].attr("__new__")(node.type);
  write_fields(object, node.labels, children);
  write_fields(object, field_names(node.type)[1], node.data);
  return object;
}

nb::object make_dict(const TreeNode& node, const nb::tuple& children) {
  nb::object dict = !node.type ? nb::dict() : node.data ? node.type(node.data) : node.type();
  for (std::size_t i = 0; i < node.children; ++i) dict[node.labels[i]] = children[i];
  return dict;
}

OpenContainer open_registered(nb::handle value, const nb::object& flatten) {
  const nb::object parts = call(flatten, value);
  if (!is_list_or_tuple(parts) || nb::len(parts) != 2) {
    throw DTypeError("the flatten function of " + class_name(value) +
                     " must return a pair (children, static data), not " + class_name(parts));
  }
  return opened({.kind = Kind::Registered, .type = nb::borrow(value.type()), .data = parts[1]},
                items_of(nb::object(parts[0]), "the children of a " + class_name(value)));
}

void register_class(nb::handle type, nb::handle flatten, nb::handle unflatten) {
  if (!type.is_type() || PyCallable_Check(flatten.ptr()) == 0 ||
      PyCallable_Check(unflatten.ptr()) == 0) {
    throw DTypeError("register_pytree_node: expected a class and two functions");
  }
  const auto* const given = reinterpret_cast<const PyTypeObject*>(type.ptr());
  if (nb::borrow<nb::dict>(registered_classes).contains(type) || given == &PyTuple_Type ||
      given == &PyList_Type || given == &PyDict_Type) {
    throw ArgumentError("register_pytree_node: " + std::string(given->tp_name) +
                        " is registered already");
  }
  registered_classes[type] = nb::make_tuple(flatten, unflatten);
}

/// Each level adds text, so the limit on its length also bounds the recursion.
void append_outline(nb::handle value, std::string& text) {
  constexpr std::size_t longest = 200;
  const std::optional<OpenContainer> container = open_container(value);
  if (!container) {
    text += is_array_or_number(value) ? "*" : nb::repr(value).c_str();
    return;
  }
  const auto& [node, children] = *container;
  const char* const brackets = node.kind == Kind::List   ? "[]"
                               : node.kind == Kind::Dict ? "{}"
                                                         : "()";
  if (node.type) text += nb::str(node.type.attr("__name__")).c_str();
  text += brackets[0];
  for (std::size_t i = 0; i < node.children; ++i) {
    if (i > 0) text += ", ";
    if (text.size() > longest) {
      text += "...";
      break;
    }
    if (node.labels) {
      text += nb::str(node.kind == Kind::Dict ? "{!r}: " : "{}=").format(node.labels[i]).c_str();
    }
    append_outline(children[i], text);
  }
  if (node.kind == Kind::Tuple && node.children == 1) text += ',';
  if (node.data && !node.data.is_none() && !node.data.equal(nb::tuple())) {
    text += nb::str("; static {!r}").format(node.data).c_str();
  }
  text += brackets[1];
}

}  // namespace

std::optional<OpenContainer> open_container(nb::handle value) {
  PyObject* const object = value.ptr();
  if (PyTuple_CheckExact(object)) return opened({Kind::Tuple}, nb::tuple(value));
  if (PyList_CheckExact(object)) return opened({Kind::List}, nb::tuple(value));
  if (PyDict_CheckExact(object)) {
    return opened({.kind = Kind::Dict, .labels = nb::tuple(value)},
                  nb::tuple(checked(PyDict_Values(object))));
  }
  if (value.is_none()) return std::nullopt;
  const nb::object type = nb::borrow(value.type());
  if (const nb::handle functions = PyDict_GetItem(registered_classes.ptr(), type.ptr())) {
    return open_registered(value, nb::object(functions[0]));
  }
  if (PyTuple_Check(object) && nb::hasattr(type, "_make")) {
    return opened({.kind = Kind::NamedTuple, .type = type, .labels = type.attr("_fields")},
                  nb::tuple(value));
  }
  if (type.is(ordered_dict) || type.is(default_dict)) {
    return opened({.kind = Kind::Dict,
                   .type = type,
                   .labels = nb::tuple(value),
                   .data = type.is(default_dict) ? value.attr("default_factory") : nb::object()},
                  nb::tuple(value.attr("values")()));
  }
  if (!nb::hasattr(type, "__dataclass_fields__")) return std::nullopt;
  const nb::object names = field_names(type);
  const nb::object labels = names[0];
  return opened({.kind = Kind::Dataclass,
                 .type = type,
                 .labels = labels,
                 .data = read_fields(value, nb::object(names[1]))},
                read_fields(value, labels));
}

nb::object make_container(const TreeNode& node, const nb::tuple& children) {
  switch (node.kind) {
    case Kind::List: return nb::list(children);
    case Kind::NamedTuple: return call(node.type.attr("_make"), children);
    case Kind::Dict: return make_dict(node, children);
    case Kind::Dataclass: return make_dataclass(node, children);
    case Kind::Registered: return call(registered_classes[node.type][1], node.data, children);
    default: return children;
  }
}

std::optional<nb::tuple> aligned_children(const TreeNode& node, const OpenContainer& other) {
  if (node.children != other.node.children) return std::nullopt;
  if (node.kind != Kind::Dict) return other.children;
  if (other.node.kind != Kind::Dict) return std::nullopt;
  const auto by_key = nb::borrow<nb::dict>(
      make_dict({.kind = Kind::Dict, .children = node.children, .labels = other.node.labels},
                other.children));
  nb::list children;
  for (const nb::handle key : node.labels) {
    if (!by_key.contains(key)) return std::nullopt;
    children.append(by_key[key]);
  }
  return nb::tuple(children);
}

std::string step_to_child(const TreeNode& node, std::size_t child) {
  const std::size_t unlabelled = node.children - (node.labels ? nb::len(node.labels) : 0);
  const bool is_labelled = child >= unlabelled;
  const nb::object label =
      is_labelled ? nb::object(node.labels[child - unlabelled]) : nb::int_(child);
  const char* const form = node.kind == Kind::Arguments             ? "argument {!r}"
                           : is_labelled && node.kind != Kind::Dict ? ".{}"
                                                                    : "[{!r}]";
  return nb::str(form).format(label).c_str();
}

std::string outline(nb::handle value) {
  std::string text;
  append_outline(value, text);
  return text;
}

bool is_array_or_number(nb::handle value) {
  return TensorObject::of(value) != nullptr || is_plain_number(value) ||
         (!value.is_type() &&
          (nb::hasattr(value, "__array__") || nb::hasattr(value, "__dlpack__")));
}

void bind_containers(nb::module_& module) {
  const nb::module_ collections = nb::module_::import_("collections");
  ordered_dict = nb::object(collections.attr("OrderedDict")).release();
  default_dict = nb::object(collections.attr("defaultdict")).release();
  registered_classes = nb::dict().release();
  known_dataclasses = nb::module_::import_("weakref").attr("WeakKeyDictionary")().release();

  module.def(
      "register_pytree_node", register_class, "nodetype"_a, "flatten_func"_a, "unflatten_func"_a,
      nb::sig("def register_pytree_node(nodetype: type[_Tree], flatten_func: "
              "Callable[[_Tree], tuple[Iterable[Any], Any]], unflatten_func: "
              "Callable[[Any, tuple[Any, ...]], _Tree]) -> None"),
      "Makes the instances of exactly this class containers, for `jit` and the transforms.\n\n"
      "`flatten_func(x)` gives `(children, static data)`, and `unflatten_func(static data,\n"
      "children)` an instance, whose children may be stand-ins or gradients. A dataclass\n"
      "needs no registration.");
}

}  // namespace tenfold::python
