#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/src/core/sizes.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold {

using SizeMap = std::function<Dim(Dim)>;

/// With `map` applied to each of its sizes. A call is left as it is; see `Call::with_sizes`.
Attributes map_sizes(Attributes attributes, const SizeMap& map);
Shape map_sizes(Shape shape, const SizeMap& map);
TensorType map_sizes(TensorType type, const SizeMap& map);

/// True if it holds no symbol. A call is not looked into.
bool is_static(const Attributes& attributes);

/// The value of `size` at these hints, if each of its symbols has one.
std::optional<std::int64_t> hinted_value(Dim size, const Substitution& hints);

}  // namespace tenfold
