#pragma once

#include <optional>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/dim_layout.h"

namespace tenfold {

/// Where a view lies in its operand's buffer, at every size. Only a reshape may have no such
/// layout.
std::optional<DimLayout> layout_of_view(const Node& view, const Shape& operand_shape,
                                        const DimLayout& operand_layout);

}  // namespace tenfold
