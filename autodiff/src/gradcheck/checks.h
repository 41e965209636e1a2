#pragma once

#include "autodiff/src/gradcheck/differences.h"
#include "autodiff/src/gradcheck/elements.h"
#include "autodiff/src/gradcheck/subject.h"

// Each check throws NumericalError at the first disagreement.

namespace tenfold::checking {

/// The first derivatives, in the modes that `options` asks for, for one argument at a time.
void check_derivatives(const Subject& subject, const GradcheckOptions& options,
                       Directions& directions);

/// `vmap` against a loop, over each argument by itself and then over all.
void check_batching(const Subject& subject, const GradcheckOptions& options,
                    Directions& directions);

/// That `transform` left the value of a result as `reference` has it.
void check_value(const Elements& found, const Elements& expected, const Precision& precision,
                 const std::string& transform, std::string_view result, std::string_view reference);

}  // namespace tenfold::checking
