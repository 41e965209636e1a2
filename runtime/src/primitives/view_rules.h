#pragma once

#include <optional>

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"

namespace tenfold {

/// Where the result of a View primitive lies in its operand's buffer, for static shapes.
/// Only a reshape can fail to have a layout, and then it needs a copy.
std::optional<Layout> view_layout(Op op, const Attributes& attributes, const Shape& operand_shape,
                                  const Layout& operand_layout, const Shape& result_shape);

}  // namespace tenfold
