#pragma once

#include <string_view>
#include <vector>

#include "runtime/src/primitives/composite.h"

namespace tenfold {

/// Null if there is none. Saved graphs know composites by name, so a name, once released, stays
/// here with its meaning.
const Composite* find_composite(std::string_view name);

// Each file that defines composites lists them.
std::vector<const Composite*> activation_composites();
std::vector<const Composite*> float_bit_composites();
std::vector<const Composite*> inverse_erf_composites();
std::vector<const Composite*> log_density_composites();
std::vector<const Composite*> normalization_composites();
std::vector<const Composite*> polygamma_composites();
std::vector<const Composite*> reduction_composites();
std::vector<const Composite*> search_composites();
std::vector<const Composite*> softmax_composites();
std::vector<const Composite*> trigonometric_composites();

/// A division in which zero beats NaN. It has the derivative rule of Divide.
extern const Composite chain_divide_definition;

}  // namespace tenfold
