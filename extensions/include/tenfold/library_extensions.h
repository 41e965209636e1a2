#pragma once

#include <vector>

#include "tenfold/extension.h"

namespace tenfold {

/// The extension ops behind `linalg`, `fft`, `sparse`, `conv`, `max_plus` and `min_plus`. To load a
/// saved function that uses any of those, list them in the options' `extensions`.
std::vector<Extension> library_extensions();

}  // namespace tenfold
