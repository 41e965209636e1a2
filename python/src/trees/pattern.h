#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "python/src/module.h"
#include "python/src/trees/flattener.h"
#include "python/src/trees/structure.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// Why one tree must be like another.
struct Likeness {
  // For messages: "op: `given` has ..., but `wanted` has ...; `advice`".
  std::string_view op;
  std::string_view given;
  std::string_view wanted;
  std::string_view advice;

  /// If so, None may stand for any part, and means zeros.
  bool is_derivative = false;
};

/// What `tree` has at each leaf of `structure`, or ArgumentError if it has other containers or
/// constants. The keys of a dict may be in any order.
std::vector<nb::object> leaves_like(const Structure& structure, nb::handle tree,
                                    const Likeness& likeness);

/// The structure of a tree and the types of its leaves, which other trees must have too.
class Pattern {
 public:
  explicit Pattern(const Flattener& tree);

  const Structure& structure() const { return structure_; }

  /// The leaves of `tree`, in the pattern's order. Numbers are weak, and zeros are not `defined`.
  /// A plain mismatch of shape or dtype is reported here, where its path is known.
  std::vector<Tensor> match(nb::handle tree, const Likeness& likeness) const;

 private:
  struct LeafType {
    DType dtype;
    Shape shape;
    bool is_weak;
  };

  Structure structure_;
  std::vector<LeafType> types_;
};

}  // namespace tenfold::python
