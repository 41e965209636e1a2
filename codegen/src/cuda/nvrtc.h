#pragma once

#include <array>
#include <string>

#include "runtime/src/gpu/work.h"

namespace tenfold::gpu {

/// Beside the architecture. Division and square roots are exact, and subnormals kept, unless an
/// option says otherwise.
inline constexpr std::array nvrtc_options = {"--std=c++17", "--fmad=false"};

/// Compiles a kernel, with its prelude, into what the driver loads on GPUs of `architecture`: a
/// cubin, or PTX with its final zero if they are newer than NVRTC. Any thread may call it. Throws
/// DeviceError if there is no NVRTC, and InternalError, with the log, if the code is rejected.
std::string compile(const Code& code, int architecture);

// As in library_identity.h. The first loads nothing, and the second throws as `compile` does.

std::string expected_nvrtc_identity();
std::string loaded_nvrtc_identity();

}  // namespace tenfold::gpu
