#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "python/src/jit/static_key.h"
#include "python/src/module.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// Nested lists, tuples, named tuples and dicts without their tensors. It holds Python objects, so
/// it needs the GIL to die.
class Structure {
 public:
  /// One object for each that was added, made of these leaves. The object of each leaf is appended
  /// to `leaf_objects`, if that is given.
  std::vector<nb::object> rebuild(std::span<const Tensor> leaves,
                                  std::vector<nb::object>* leaf_objects = nullptr) const;

 private:
  friend class Flattener;

  enum class Kind : std::uint8_t { Leaf, Constant, Tuple, List, NamedTuple, Dict };

  struct Node {
    Kind kind;
    std::size_t children = 0;
    /// The constant, the type of the named tuple or the keys of the dict.
    nb::object detail = {};
  };

  /// Each follows its children.
  std::vector<Node> nodes_;
};

bool is_named_tuple(nb::handle value);

/// Takes nested values apart. Arrays and numbers are leaves; None, strings and dtypes are
/// constants.
class Flattener {
 public:
  /// For results, whose numbers become ordinary tensors.
  Flattener() = default;
  /// For arguments, whose numbers become weak tensors and whose structure is appended to `key`.
  explicit Flattener(StaticKey& key) : key_(&key) {}

  void add(nb::handle value) { add(value, 0); }
  /// The caller appends it to the key.
  void add_constant(nb::handle value);

  Structure structure;
  std::vector<Tensor> leaves;
  /// The object that each leaf came from.
  std::vector<nb::object> sources;

 private:
  void add(nb::handle value, int depth);
  void add_leaf(Tensor leaf, nb::handle source);
  void add_container(Structure::Kind kind, const nb::tuple& children, nb::object detail, int depth);

  StaticKey* key_ = nullptr;
};

}  // namespace tenfold::python
