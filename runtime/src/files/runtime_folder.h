#pragma once

#include <string>

namespace tenfold {

/// The folder that this library was loaded from, even if the working directory has changed since.
std::string runtime_folder();

}  // namespace tenfold
