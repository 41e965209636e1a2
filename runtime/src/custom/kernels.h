#pragma once

#include "runtime/src/core/layout.h"
#include "tenfold/device.h"

namespace tenfold {
namespace detail {
struct ExtensionBuffers;
struct ExtensionUse;
}  // namespace detail

namespace custom {

/// False if the backend has no kernel for this copy.
bool offer_copy(Device device, const ArrayRef& source, const ArrayRef& destination);

/// Runs an extension op whose operands are on a custom device.
void run_extension(const detail::ExtensionUse& use, const detail::ExtensionBuffers& buffers);

}  // namespace custom
}  // namespace tenfold
