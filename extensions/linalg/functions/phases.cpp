#include "extensions/linalg/functions/phases.h"

#include <cmath>

#include "extensions/linalg/functions/operands.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {

Tensor phases_of_columns(const Tensor& a) {
  // A row of zeros gives an empty column a largest element.
  auto widths = InlineVector<PadWidth>::filled(a.shape().size(), {});
  widths[widths.size() - 2].high = 1;
  const Tensor sizes = pad(abs(stop_gradient(a)), widths);
  const Tensor near = max(sizes, -2, {.keepdims = true}) * (1 - std::sqrt(epsilon(a.dtype())));
  const Tensor first = argmax(minimum(sizes, near), -2, {.keepdims = true});
  const Tensor is_first = iota({row_count(a), 1}, 0, int64, a.device()) == first;
  return sign(sum(where(is_first, a, 0), -2, {.keepdims = true}));
}

}  // namespace tenfold::linalg
