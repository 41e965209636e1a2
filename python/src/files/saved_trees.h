#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "python/src/module.h"
#include "python/src/trees/structure.h"
#include "tenfold/tensor.h"

// Files say how the tensors of a Python function nest, in JSON that names no class:
//
//   {"arguments": tree, "result": tree, "updated": [the numbers of the inputs that it updates]}
//
// A tree is null, a bool, a number, a string, ["tensor"], ["dtype", name], ["device", name],
// ["tuple", tree...], ["list", tree...] or ["dict", key, tree, key, tree...].

namespace tenfold::python {

std::string describe_trees(const Structure& arguments, const Structure& result,
                           std::span<const std::size_t> updated);

/// Calls a function of flat tensors with the trees that `describe_trees` gave. If the text is
/// empty, as in a file that C++ saved, the arguments are tensors and the result is a list.
class SavedTrees {
 public:
  explicit SavedTrees(std::string text);

  const std::string& text() const { return text_; }

  /// It is given the leaves, and the object that each came from.
  using Flat = std::function<std::vector<Tensor>(std::vector<Tensor>, std::span<const nb::object>)>;

  nb::object call(std::string_view op, const nb::tuple& arguments, const Flat& flat) const;

 private:
  std::string text_;
  Structure arguments_;
  Structure result_;
  std::vector<std::size_t> updated_;
};

}  // namespace tenfold::python
