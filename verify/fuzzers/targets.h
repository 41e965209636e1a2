#pragma once

#include <string_view>

namespace tenfold::fuzzing {

/// Gives these bytes to the parser or reader of that name. False if it refuses them, as it may with
/// any Error but an InternalError; whatever else goes wrong is thrown, or ends the process.
bool try_input(std::string_view target, std::string_view bytes);

}  // namespace tenfold::fuzzing
