#include "python/src/files/saved_trees.h"

#include <optional>
#include <utility>

#include "python/src/arrays/dtypes.h"
#include "python/src/conversions.h"
#include "python/src/devices/devices.h"
#include "python/src/jit/flat_call.h"
#include "python/src/trees/pattern.h"
#include "tenfold/creation.h"

namespace tenfold::python {
namespace {

using Kind = TreeNode::Kind;

nb::list tagged(const char* tag) { return nb::list(nb::make_tuple(tag)); }

/// Null unless a file can hold the value.
nb::object describe_constant(nb::handle value, int depth = 0) {
  check_nesting("compile", depth);
  PyObject* const object = value.ptr();
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? nb::borrow(value) : nb::object();
  }
  if (value.is_none() || PyBool_Check(object) || PyFloat_CheckExact(object) ||
      PyUnicode_CheckExact(object)) {
    return nb::borrow(value);
  }
  if (nb::isinstance<DTypeObject>(value)) {
    return nb::make_tuple("dtype", std::string(name(from_python<DType>(value))).c_str());
  }
  if (nb::isinstance<DeviceObject>(value)) {
    return nb::make_tuple("device", to_string(from_python<Device>(value)).c_str());
  }
  if (!PyTuple_CheckExact(object) && !PyList_CheckExact(object)) return {};
  nb::list items = tagged(PyList_CheckExact(object) ? "list" : "tuple");
  for (const nb::handle item : value) {
    const nb::object described = describe_constant(item, depth + 1);
    if (!described) return {};
    items.append(described);
  }
  return items;
}

/// Moves `node` past the tree that starts there. It calls itself no deeper than the tree goes.
nb::object describe_tree(const TreeNode*& node) {
  const TreeNode& current = *node++;
  if (current.kind == Kind::Leaf) return tagged("tensor");
  if (current.kind == Kind::Constant) {
    const nb::object described = describe_constant(current.data);
    return described ? described : nb::none();
  }
  const bool has_keys = current.kind == Kind::Dict || current.kind == Kind::Dataclass;
  const nb::object keys = has_keys ? describe_constant(current.labels) : nb::object();
  nb::list items = tagged(keys ? "dict" : current.kind == Kind::List ? "list" : "tuple");
  for (std::size_t i = 0; i < current.children; ++i) {
    if (keys) items.append(keys[i + 1]);
    items.append(describe_tree(node));
  }
  return items;
}

nb::object describe(const Structure& structure) {
  const TreeNode* node = structure.nodes().data();
  return describe_tree(node);
}

/// A file with a right checksum may still be malformed.
void check_description(bool is_sound) {
  if (!is_sound) throw FileError("the file's description of how its tensors nest is malformed");
}

/// The tree that was described, with some tensor at each leaf.
nb::object example_of(nb::handle described) {
  if (!PyList_CheckExact(described.ptr())) return nb::borrow(described);
  const std::string tag = nb::str(described[0]).c_str();
  if (tag == "tensor") return to_python(scalar(0));
  if (tag == "dtype") return to_python(from_python<DType>(nb::object(described[1])));
  if (tag == "device") return to_python(from_python<Device>(nb::object(described[1])));
  nb::list items;
  for (std::size_t i = 1; i < nb::len(described); ++i) {
    items.append(example_of(nb::object(described[i])));
  }
  if (tag == "list") return items;
  if (tag == "tuple") return nb::tuple(items);
  if (tag != "dict") {
    throw UnsupportedError("the file nests its tensors in a '" + tag +
                           "', which this release does not know; upgrade Tenfold");
  }
  check_description(items.size() % 2 == 0);
  nb::dict dict;
  for (std::size_t i = 0; i < items.size(); i += 2) dict[nb::object(items[i])] = items[i + 1];
  return dict;
}

/// With each container as a file would have it, unless that hides static data, which a file lacks
/// and so could not check.
nb::object without_classes(std::string_view op, nb::handle tree, int depth = 0) {
  const std::optional<OpenContainer> container = open_container(tree);
  if (!container) return nb::borrow(tree);
  check_nesting(op, depth);
  const TreeNode& node = container->node;
  const bool hides_data =
      node.kind == Kind::Registered || (node.kind == Kind::Dataclass && nb::len(node.data) > 0);
  if (hides_data) return nb::borrow(tree);
  nb::list children;
  for (const nb::handle child : container->children) {
    children.append(without_classes(op, child, depth + 1));
  }
  const Kind kind = node.kind == Kind::NamedTuple  ? Kind::Tuple
                    : node.kind == Kind::Dataclass ? Kind::Dict
                                                   : node.kind;
  return make_container({.kind = kind, .children = node.children, .labels = node.labels},
                        nb::tuple(children));
}

}  // namespace

std::string describe_trees(const Structure& arguments, const Structure& result,
                           std::span<const std::size_t> updated) {
  nb::dict all;
  all["arguments"] = describe(arguments);
  all["result"] = describe(result);
  all["updated"] = to_tuple(updated);
  return nb::str(nb::module_::import_("json").attr("dumps")(all)).c_str();
}

SavedTrees::SavedTrees(std::string text) try : text_(std::move(text)) {
  if (text_.empty()) return;
  const nb::object all = nb::module_::import_("json").attr("loads")(text_.c_str());
  // Numbers among the arguments are static, and a result has none.
  arguments_ =
      Flattener({.op = "load", .leaves = Leaves::Tensors}, example_of(nb::object(all["arguments"])))
          .structure;
  result_ = Flattener(result_of("load"), example_of(nb::object(all["result"]))).structure;
  for (const nb::handle input : nb::object(all["updated"])) {
    updated_.push_back(from_python<int>(input));
    check_description(updated_.back() < arguments_.leaf_count());
  }
} catch (const nb::python_error& error) {
  check_description(!error.matches(PyExc_ValueError) && !error.matches(PyExc_LookupError) &&
                    !error.matches(PyExc_TypeError) && !error.matches(PyExc_RecursionError));
  throw;
}

nb::object SavedTrees::call(std::string_view op, const nb::tuple& arguments,
                            const Flat& flat) const {
  std::vector<nb::object> sources;
  if (text_.empty()) {
    for (const nb::handle source : arguments) sources.push_back(nb::borrow(source));
  } else {
    sources = leaves_like(arguments_, without_classes(op, arguments),
                          {op, "this call", "the function that was traced",
                           "give the same containers and static values, but a dict for a dataclass "
                           "with static fields, a tuple for a registered class, and None for a "
                           "static object"});
  }
  std::vector<Tensor> leaves;
  leaves.reserve(sources.size());
  for (const nb::object& source : sources) {
    leaves.push_back(from_python<Tensor>(source));
  }
  const std::vector<Tensor> results = flat(std::move(leaves), sources);
  if (text_.empty()) return nb::list(to_tuple(results));
  check_description(results.size() == result_.leaf_count() + updated_.size());
  write_back(sources, updated_, std::span(results).last(updated_.size()));
  return result_.rebuild(results);
}

}  // namespace tenfold::python
