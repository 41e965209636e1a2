#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "python/src/jit/static_key.h"
#include "python/src/module.h"
#include "python/src/trees/structure.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

enum class Leaves : std::uint8_t {
  /// Arrays, and numbers as weak tensors.
  Weak,
  /// Arrays, and numbers as ordinary tensors.
  Ordinary,
  /// Tensors alone. Whatever holds none is a constant.
  Tensors,
};

/// How to take a tree apart. None, strings and dtypes are always constants.
struct Reading {
  // For messages. The arguments of a call need no `root`.
  std::string_view op;
  std::string_view root = {};
  std::string_view advice = {};

  Leaves leaves = Leaves::Weak;
  /// Whether an object that is neither a leaf nor a container is a constant, or an error.
  bool keeps_objects = false;
};

/// Takes one tree apart.
class Flattener {
 public:
  /// All but the leaves is appended to `key`, if that is given.
  explicit Flattener(const Reading& reading, StaticKey* key = nullptr)
      : reading_(reading), key_(key) {}
  Flattener(const Reading& reading, nb::handle tree) : reading_(reading) { add(tree); }

  /// Makes the tree the arguments of a call. Each is to be added next, the positional ones first.
  void begin_arguments(std::size_t positional, const nb::dict& keywords);

  void add(nb::handle value) { add(value, reading_.leaves, 0); }
  void add(nb::handle value, Leaves which) { add(value, which, 0); }
  /// The caller appends it to the key.
  void add_constant(nb::handle value);

  using AddPart = std::function<void(nb::handle setting, nb::handle part)>;

  /// Adds the containers that `value` shares with `prefix`, which `name` is for in errors. Each
  /// part below them is for `add_part` to add, with what the prefix has in its place.
  void add_by_prefix(std::string_view name, nb::handle prefix, nb::handle value,
                     const AddPart& add_part, int depth = 0);

  Structure structure;
  std::vector<Tensor> leaves;
  /// The object that each leaf came from.
  std::vector<nb::object> sources;

 private:
  void add(nb::handle value, Leaves which, int depth);
  void add_leaf(Tensor leaf, nb::handle source);
  void add_node(TreeNode node);
  void add_children(OpenContainer container, nb::handle value, Leaves which, int depth);

  Reading reading_;
  StaticKey* key_ = nullptr;
};

/// How the result of a function is read.
inline Reading result_of(std::string_view op) {
  return {.op = op, .root = "the result", .leaves = Leaves::Ordinary};
}

}  // namespace tenfold::python
