#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "python/src/module.h"
#include "python/src/trees/containers.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// A tree without its leaves. It holds Python objects, so it needs the GIL to be copied or to die.
class Structure {
 public:
  /// `leaf` is asked for each leaf in turn. The arguments of a call come back as one tuple.
  nb::object rebuild(const std::function<nb::object(std::size_t leaf)>& leaf) const;

  /// The same, with new objects for the first of `leaves`, so that updating them changes no other.
  nb::object rebuild(std::span<const Tensor> leaves) const;

  /// For the arguments of a call: calls `function` with a tuple that `rebuild` gave.
  nb::object call(nb::handle function, nb::handle arguments) const;

  std::size_t leaf_count() const { return leaf_count_; }
  bool is_leaf() const { return nodes_.front().kind == TreeNode::Kind::Leaf; }

  /// Each comes before its children.
  std::span<const TreeNode> nodes() const { return nodes_; }

  /// Such as `root['w'][0]`. The node may also be the next one to be added.
  std::string path_to_node(std::string_view root, std::size_t node) const;
  std::string path_to_leaf(std::string_view root, std::size_t leaf) const;

 private:
  friend class Flattener;

  std::vector<TreeNode> nodes_;
  std::size_t leaf_count_ = 0;
};

}  // namespace tenfold::python
