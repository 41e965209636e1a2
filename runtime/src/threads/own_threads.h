#pragma once

#include <functional>

namespace tenfold {

/// Runs `work` on a new detached thread, which takes no signal of the host's and is in the default
/// floating-point mode. What `work` throws is dropped. False if no thread can start.
bool start_thread(std::function<void()> work) noexcept;

}  // namespace tenfold
