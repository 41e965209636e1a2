#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "python/src/module.h"

namespace tenfold::python {

/// One object of a tree, without its children.
struct TreeNode {
  enum class Kind : std::uint8_t {
    Leaf,
    Constant,
    /// Those of a call: first the positional ones, and then one for each label.
    Arguments,
    Tuple,
    List,
    NamedTuple,
    Dict,
    Dataclass,
    Registered,
  };

  Kind kind;
  std::size_t children = 0;
  // Each of these is null where it does not apply.
  nb::object type = {};
  /// A tuple of keys, fields or keywords.
  nb::object labels = {};
  /// The constant, or whatever else a container needs to be made again.
  nb::object data = {};
};

struct OpenContainer {
  TreeNode node;
  nb::tuple children;
};

/// Nothing unless `value` is a list, tuple, named tuple, dict, dataclass or registered class.
std::optional<OpenContainer> open_container(nb::handle value);

nb::object make_container(const TreeNode& node, const nb::tuple& children);

/// The children of `other` in the order of those of `node`, or nothing if their numbers or labels
/// differ.
std::optional<nb::tuple> aligned_children(const TreeNode& node, const OpenContainer& other);

/// How a path names a child: `[0]`, `['key']`, `.field` or `argument 0`.
std::string step_to_child(const TreeNode& node, std::size_t child);

/// The containers of a value, with `*` for each array and number, shortened for a message.
std::string outline(nb::handle value);

/// True of a tensor, a Python number, and anything else that offers an array.
bool is_array_or_number(nb::handle value);

}  // namespace tenfold::python
