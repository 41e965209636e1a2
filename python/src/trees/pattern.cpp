#include "python/src/trees/pattern.h"

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"

namespace tenfold::python {
namespace {

using Kind = TreeNode::Kind;

std::string complaint(const Likeness& likeness, const std::string& path, const std::string& given,
                      const std::string& wanted) {
  return std::string(likeness.op) + ": " + std::string(likeness.given) + " has " + given +
         (path.empty() ? "" : " at " + path) + ", but " + std::string(likeness.wanted) + " has " +
         wanted + "; " + std::string(likeness.advice);
}

bool is_same_container(const TreeNode& wanted, const TreeNode& given) {
  if (wanted.kind == Kind::Arguments) return given.kind == Kind::Tuple || given.kind == Kind::List;
  return wanted.kind == given.kind && wanted.type.is(given.type) &&
         (!wanted.data || wanted.data.equal(given.data));
}

/// To `==`, 0.0 is -0.0, (1,) is (1.0,), and NaN is not itself. A file keeps no NaN's bits.
/// It calls itself no deeper than `wanted` goes, which `check_nesting` has bounded.
bool is_same_constant(nb::handle wanted, nb::handle given) {
  if (!given.type().is(wanted.type())) return false;
  if (PyFloat_CheckExact(wanted.ptr())) {
    const double a = PyFloat_AS_DOUBLE(wanted.ptr());
    const double b = PyFloat_AS_DOUBLE(given.ptr());
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  }
  if (!PyTuple_CheckExact(wanted.ptr()) && !PyList_CheckExact(wanted.ptr())) {
    return wanted.equal(given);
  }
  const nb::tuple items(wanted);
  const nb::tuple others(given);
  if (items.size() != others.size()) return false;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!is_same_constant(items[i], others[i])) return false;
  }
  return true;
}

class Matcher {
 public:
  Matcher(const Structure& structure, nb::handle tree, const Likeness& likeness)
      : structure_(structure), tree_(tree), likeness_(likeness) {}

  /// It calls itself no deeper than the structure goes.
  void visit(nb::handle value) {
    const std::size_t position = next_++;
    const TreeNode& node = structure_.nodes()[position];
    if (likeness_.is_derivative && value.is_none()) {
      if (node.kind == Kind::Leaf) leaves.push_back(nb::none());
      for (std::size_t i = 0; i < node.children; ++i) visit(value);
    } else if (node.kind == Kind::Leaf) {
      if (!is_array_or_number(value)) refuse(position);
      leaves.push_back(nb::borrow(value));
    } else if (node.kind == Kind::Constant) {
      if (!is_same_constant(node.data, value)) refuse(position);
    } else {
      const std::optional<OpenContainer> container = open_container(value);
      if (!container || !is_same_container(node, container->node)) refuse(position);
      const std::optional<nb::tuple> children = aligned_children(node, *container);
      if (!children) refuse(position);
      for (const nb::handle child : *children) visit(child);
    }
  }

  std::vector<nb::object> leaves;

 private:
  [[noreturn]] void refuse(std::size_t position) const {
    const nb::object wanted = structure_.rebuild([](std::size_t /*leaf*/) { return nb::int_(0); });
    const std::string path = structure_.path_to_node("", position);
    throw ArgumentError(
        complaint(likeness_, "", "the structure " + outline(tree_),
                  outline(wanted) + (path.empty() ? "" : ", which differs at " + path)));
  }

  const Structure& structure_;
  nb::handle tree_;
  const Likeness& likeness_;
  std::size_t next_ = 0;
};

}  // namespace

std::vector<nb::object> leaves_like(const Structure& structure, nb::handle tree,
                                    const Likeness& likeness) {
  Matcher matcher(structure, tree, likeness);
  matcher.visit(tree);
  return std::move(matcher.leaves);
}

Pattern::Pattern(const Flattener& tree) : structure_(tree.structure) {
  types_.reserve(tree.leaves.size());
  for (const Tensor& x : tree.leaves) types_.push_back({x.dtype(), x.shape(), x.is_weak()});
}

std::vector<Tensor> Pattern::match(nb::handle tree, const Likeness& likeness) const {
  const std::vector<nb::object> objects = leaves_like(structure_, tree, likeness);
  std::vector<Tensor> leaves(objects.size());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (objects[i].is_none()) continue;
    const Tensor& x = leaves[i] = from_python<Tensor>(objects[i]);
    const LeafType& wanted = types_[i];
    if (likeness.is_derivative && !is_inexact(wanted.dtype)) continue;
    if (!may_be_equal(x.shape(), wanted.shape)) {
      throw ShapeError(complaint(likeness, structure_.path_to_leaf("", i),
                                 "shape " + to_string(x.shape()),
                                 "shape " + to_string(wanted.shape)));
    }
    const bool converts = likeness.is_derivative || x.is_weak() || wanted.is_weak;
    if (x.dtype() != wanted.dtype && !converts) {
      throw DTypeError(complaint(likeness, structure_.path_to_leaf("", i),
                                 "dtype " + std::string(name(x.dtype())),
                                 std::string(name(wanted.dtype))) +
                       ", converting with astype()");
    }
  }
  return leaves;
}

}  // namespace tenfold::python
