#include "python/src/trees/structure.h"

#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"

namespace tenfold::python {
namespace {

using Kind = TreeNode::Kind;

struct Builder {
  /// It calls itself no deeper than `check_nesting` allows.
  nb::object next() {
    const TreeNode& current = *node++;
    if (current.kind == Kind::Leaf) return make_leaf(leaf++);
    if (current.kind == Kind::Constant) return current.data;
    const auto children =
        nb::borrow<nb::tuple>(checked(PyTuple_New(static_cast<Py_ssize_t>(current.children))));
    for (std::size_t i = 0; i < current.children; ++i) {
      PyTuple_SET_ITEM(children.ptr(), i, next().release().ptr());
    }
    return make_container(current, children);
  }

  const std::function<nb::object(std::size_t)>& make_leaf;
  const TreeNode* node;
  std::size_t leaf = 0;
};

}  // namespace

nb::object Structure::rebuild(const std::function<nb::object(std::size_t leaf)>& leaf) const {
  return Builder{leaf, nodes_.data()}.next();
}

nb::object Structure::rebuild(std::span<const Tensor> leaves) const {
  return rebuild([&](std::size_t leaf) { return to_python(leaves[leaf]); });
}

nb::object Structure::call(nb::handle function, nb::handle arguments) const {
  const TreeNode& root = nodes_.front();
  if (!root.labels) return checked(call_python(function.ptr(), arguments.ptr(), nullptr));
  std::size_t position = root.children - nb::len(root.labels);
  const nb::object positional =
      checked(PyTuple_GetSlice(arguments.ptr(), 0, static_cast<Py_ssize_t>(position)));
  const nb::dict keywords;
  for (const nb::handle name : root.labels) keywords[name] = nb::object(arguments[position++]);
  return checked(call_python(function.ptr(), positional.ptr(), keywords.ptr()));
}

std::string Structure::path_to_node(std::string_view root, std::size_t node) const {
  // The containers around the next node, each with the number of its children that are complete.
  std::vector<std::pair<const TreeNode*, std::size_t>> around;
  for (const TreeNode& earlier : nodes().first(node)) {
    around.emplace_back(&earlier, 0);
    while (!around.empty() && around.back().second == around.back().first->children) {
      around.pop_back();
      if (!around.empty()) ++around.back().second;
    }
  }
  std::string path(root);
  for (const auto& [container, child] : around) path += step_to_child(*container, child);
  return path;
}

std::string Structure::path_to_leaf(std::string_view root, std::size_t leaf) const {
  std::size_t node = 0;
  while (nodes_[node].kind != Kind::Leaf || leaf-- > 0) ++node;
  return path_to_node(root, node);
}

}  // namespace tenfold::python
