#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/indexing/indexing.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold::cpu_kernels {
namespace {

template <class Index>
void resolve(const CheckIndexAttributes& attributes, Index* indices, std::int64_t count) {
  const std::int64_t extent = attributes.extent.value();
  // Most indices need nothing, which a loop with no branch finds out.
  using Unsigned = std::make_unsigned_t<Index>;
  const auto last =
      static_cast<Unsigned>(std::min<std::int64_t>(extent - 1, std::numeric_limits<Index>::max()));
  Unsigned signs = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    signs |= static_cast<Unsigned>(indices[i]) | (last - static_cast<Unsigned>(indices[i]));
  }
  if (static_cast<Index>(signs) >= 0) return;

  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t index = indices[i];
    if (index < -extent || index >= extent) {
      fail<IndexError>("{}: index {} is out of range for axis {}, whose extent is {}",
                       attributes.op, index, attributes.axis, extent);
    }
    const std::int64_t resolved = index < 0 ? index + extent : index;
    if (resolved > std::numeric_limits<Index>::max()) {
      fail<IndexError>("{}: index {} of axis {} means {}, which {} cannot hold; use int64 indices",
                       attributes.op, index, attributes.axis, resolved, dtype_of<Index>);
    }
    indices[i] = static_cast<Index>(resolved);
  }
}

}  // namespace

void check_index(const CheckIndexAttributes& attributes, const ArrayRef& indices,
                 const ArrayRef& result) {
  copy(indices, result);
  if (result.dtype == int32) {
    resolve(attributes, reinterpret_cast<std::int32_t*>(result.data), count_of(result));
  } else {
    resolve(attributes, reinterpret_cast<std::int64_t*>(result.data), count_of(result));
  }
}

}  // namespace tenfold::cpu_kernels
