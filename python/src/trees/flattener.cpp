#include "python/src/trees/flattener.h"

#include <optional>
#include <string>
#include <utility>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/dtypes.h"
#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/devices/devices.h"
#include "tenfold/creation.h"
#include "tenfold/detail/trace_cache.h"

namespace tenfold::python {
namespace {

using Kind = TreeNode::Kind;

/// A prefix may also spell any container that has no keys as a list or tuple.
bool can_stand_for(const TreeNode& prefix, const TreeNode& node) {
  if (prefix.kind == Kind::Dict || node.kind == Kind::Dict) return prefix.kind == node.kind;
  return !prefix.type || prefix.type.is(node.type);
}

}  // namespace

void Flattener::begin_arguments(std::size_t positional, const nb::dict& keywords) {
  add_node({.kind = Kind::Arguments,
            .children = positional + keywords.size(),
            .labels = keywords.empty() ? nb::object() : nb::tuple(keywords)});
}

void Flattener::add_constant(nb::handle value) {
  structure.nodes_.push_back({.kind = Kind::Constant, .data = nb::borrow(value)});
}

void Flattener::add_leaf(Tensor leaf, nb::handle source) {
  sources.push_back(nb::borrow(source));
  if (key_ != nullptr) key_->append_tag('*');
  structure.nodes_.push_back({.kind = Kind::Leaf});
  ++structure.leaf_count_;
  leaves.push_back(std::move(leaf));
}

void Flattener::add_node(TreeNode node) {
  if (key_ != nullptr) {
    key_->append_tag('[', node.children);
    key_->append_tag(static_cast<char>(node.kind));
    if (node.type) key_->append_identity(node.type);
    // A class implies its fields.
    if (node.labels && (node.kind == Kind::Dict || !node.type)) key_->append_value(node.labels);
    if (node.data) key_->append_value(node.data);
    key_->append_tag(':');
  }
  structure.nodes_.push_back(std::move(node));
}

void Flattener::add_children(OpenContainer container, nb::handle value, Leaves which, int depth) {
  check_nesting(reading_.op, depth);
  const std::size_t nodes_before = structure.nodes_.size();
  const std::size_t leaves_before = leaves.size();
  add_node(std::move(container.node));
  for (const nb::handle child : container.children) add(child, which, depth + 1);
  if (which == Leaves::Tensors && leaves.size() == leaves_before) {
    structure.nodes_.resize(nodes_before);
    add_constant(value);
  }
}

void Flattener::add(nb::handle value, Leaves which, int depth) {
  if (const TensorObject* const tensor = TensorObject::of(value)) {
    add_leaf(tensor->value(), value);
  } else if (which != Leaves::Tensors && is_plain_number(value)) {
    const auto number = from_python<Scalar>(value);
    add_leaf(which == Leaves::Weak ? detail::weak_tensor(number) : scalar(number), value);
  } else if (const std::optional<Dim> size = symbolic_size(value);
             size && which != Leaves::Tensors) {
    add_leaf(which == Leaves::Weak ? size_value(*size) : copy(size_value(*size)), value);
  } else if (std::optional<OpenContainer> container = open_container(value)) {
    add_children(std::move(*container), value, which, depth);
  } else if (which == Leaves::Tensors || value.is_none() || PyUnicode_Check(value.ptr()) ||
             nb::isinstance<DTypeObject>(value) || nb::isinstance<DeviceObject>(value)) {
    if (key_ != nullptr) key_->append_value(value);
    add_constant(value);
  } else if (is_array_or_number(value)) {
    add_leaf(from_python<Tensor>(value), value);
  } else if (reading_.keeps_objects) {
    add_constant(value);
  } else {
    throw DTypeError(
        std::string(reading_.op) + ": " +
        structure.path_to_node(reading_.root, structure.nodes_.size()) + " is a " +
        class_name(value) +
        ", which is not an array, a number, a string, None, or a list, tuple, dict or dataclass of "
        "them; " +
        std::string(reading_.advice) +
        "convert it with asarray, give its class to register_pytree_node, or give its field the "
        "metadata {'static': True}");
  }
}

void Flattener::add_by_prefix(std::string_view name, nb::handle prefix, nb::handle value,
                              const AddPart& add_part, int depth) {
  check_nesting(reading_.op, depth);
  const std::optional<OpenContainer> settings = open_container(prefix);
  if (!settings) return add_part(prefix, value);
  const std::optional<OpenContainer> container = open_container(value);
  const std::optional<nb::tuple> aligned =
      container && can_stand_for(settings->node, container->node)
          ? aligned_children(container->node, *settings)
          : std::nullopt;
  if (!aligned) {
    throw ArgumentError(std::string(reading_.op) + ": " + std::string(name) + " has " +
                        nb::repr(prefix).c_str() + " for " +
                        structure.path_to_node(reading_.root, structure.nodes_.size()) +
                        ", which has the structure " + outline(value) +
                        "; give one integer or None for all of it, or the same containers");
  }
  add_node(container->node);
  for (std::size_t i = 0; i < aligned->size(); ++i) {
    add_by_prefix(name, (*aligned)[i], container->children[i], add_part, depth + 1);
  }
}

}  // namespace tenfold::python
