#include "extensions/linalg/ops/failures.h"

#include <string_view>

#include "extensions/errors.h"

namespace tenfold::linalg::ops {
namespace {

std::string_view describe(Outcome outcome) {
  switch (outcome) {
    case Outcome::NotFinite: return "holds NaN or an infinity, or overflows as it is factored";
    case Outcome::Singular: return "is singular";
    case Outcome::NotPositiveDefinite: return "is not positive definite";
    default: return "made the method fail to converge";
  }
}

}  // namespace

std::string caller(const ExtensionContext& context) {
  return context.attribute("caller", context.op().name());
}

void throw_failure(const ExtensionContext& context, Outcome outcome, std::int64_t position) {
  const Shape shape = context.operand_spec(0).shape;
  Shape index(shape.begin(), shape.end() - 2);
  for (std::size_t axis = index.size(); axis-- > 0;) {
    index[axis] = position % shape[axis].value();
    position /= shape[axis].value();
  }
  extensions::fail<NumericalError>(
      "{}: the {} × {} matrix{} {}; to get NaN instead of this error, set nan_on_failure",
      caller(context), shape[shape.size() - 2].value(), shape.back().value(),
      index.empty() ? "" : " at " + to_string(index), describe(outcome));
}

}  // namespace tenfold::linalg::ops
