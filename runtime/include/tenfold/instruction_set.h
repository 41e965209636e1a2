#pragma once

#include <string_view>

namespace tenfold {

/// "baseline", "avx2" (x86-64-v3) or "avx512" (x86-64-v4): the best that this processor runs,
/// capped by TENFOLD_CPU. A kernel that is built for several can choose as Tenfold's own do.
std::string_view instruction_set_name();

}  // namespace tenfold
