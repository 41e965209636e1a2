#pragma once

#include "runtime/src/core/layout.h"

namespace tenfold {

/// A Layout of a compiled program, which may depend on symbols.
struct DimLayout {
  Dim offset = 0;
  Shape strides = {};

  static DimLayout of(const Layout& layout);
  /// Row-major.
  static DimLayout dense(const Shape& shape);

  /// Throws ShapeError if it holds a symbol.
  Layout fixed() const;
  bool is_static() const;

  bool operator==(const DimLayout& other) const = default;
};

/// True if the elements are dense and row-major whatever the symbols are.
bool is_contiguous(const Shape& shape, const DimLayout& layout);

}  // namespace tenfold
