#pragma once

#include <cstddef>
#include <vector>

#include "autodiff/src/gradcheck/elements.h"
#include "autodiff/src/gradcheck/subject.h"

namespace tenfold::checking {

struct Precision {
  /// That of the least precise argument or result.
  double epsilon;
  double step;
  double tolerance;
};

Precision choose_precision(const Subject& subject, const GradcheckOptions& options);

/// The derivative of one result along a direction.
struct Slope {
  Elements values;
  /// How far rounding and truncation may have put each value off.
  std::vector<double> uncertainty;
};

/// A slope for each result, which is empty for bools and integers, as one argument moves along
/// `direction`. Throws NumericalError if the function is not finite there.
std::vector<Slope> central_differences(const Subject& subject, std::size_t argument,
                                       const Elements& direction, const Precision& precision);

}  // namespace tenfold::checking
