#pragma once

#include <functional>

namespace tenfold {

/// Calls `work` on this thread, but on a stack of its own, since a compiler recurses more deeply
/// than a host's thread may allow. It rethrows what `work` throws, which must not call the host.
void on_large_stack(const std::function<void()>& work);

}  // namespace tenfold
