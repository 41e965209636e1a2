#include "extensions/linalg/rules/ties.h"

#include <limits>

#include "extensions/linalg/rules/algebra.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::rules {

double tie_share(DType dtype, std::optional<double> broadening) {
  // Single precision has few digits to spare: the gaps of a large matrix come close to its
  // rounding.
  return broadening.value_or(real_dtype(dtype) == float64
                                 ? 256 * std::numeric_limits<double>::epsilon()
                                 : 32 * std::numeric_limits<float>::epsilon());
}

double tie_share(const ExtensionContext& context) {
  return context.attribute("broadening", tie_share(context.operand_spec(0).dtype));
}

Tensor largest_size(const Tensor& values) {
  const Dim count = values.shape().back();
  return max(padded(abs(values), -1, may_exceed(1, count) ? count + 1 : count), -1,
             {.keepdims = true});
}

Tensor as_divisors(const Tensor& gaps, const Tensor& tolerance, const Tensor& ignored) {
  const Tensor tied = abs(gaps) <= tolerance;
  return where(ignored.defined() ? tied | ignored : tied, std::numeric_limits<double>::infinity(),
               gaps);
}

Tensor Blocks::pairs() const {
  if (!dropped.defined()) return {};
  return merges_kept ? as_row(dropped) == as_column(dropped) : as_row(dropped) & as_column(dropped);
}

}  // namespace tenfold::linalg::rules
