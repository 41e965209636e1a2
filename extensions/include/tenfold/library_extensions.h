#pragma once

#include <vector>

#include "tenfold/extension.h"

namespace tenfold {

/// The extension ops behind `linalg`, `fft` and `sparse`. To load a saved function that uses any
/// of those, list them in the options' `extensions`.
std::vector<Extension> library_extensions();

}  // namespace tenfold
