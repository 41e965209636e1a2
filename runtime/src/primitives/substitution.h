#pragma once

#include <functional>

#include "runtime/src/core/sizes.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold {

using SizeMap = std::function<Dim(Dim)>;

/// With `map` applied to each of its sizes. A call is left as it is; see `Call::with_sizes`.
Attributes map_sizes(Attributes attributes, const SizeMap& map);
Shape map_sizes(Shape shape, const SizeMap& map);
TensorType map_sizes(TensorType type, const SizeMap& map);

}  // namespace tenfold
