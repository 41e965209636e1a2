#pragma once

#include <cstddef>

#include "runtime/src/cpu/indexing/windows.h"

namespace tenfold::cpu_kernels {

/// The commonest scatter, as in the gradient of `take`: each of a list of indices picks a short,
/// dense row of floats to add to. For any other windows this does nothing and gives false.
bool add_to_rows(const Windows& windows, DType dtype, const std::byte* updates, std::byte* table);

}  // namespace tenfold::cpu_kernels
