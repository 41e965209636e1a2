#pragma once

// A program that links this has a heap on which one chosen allocation fails. That covers `new`,
// the C library's own allocations, and anonymous mappings.

namespace tenfold::exhaustion {

/// The allocation that comes after so many others will fail, on whichever thread.
void fail_after(long allocations);

/// Tells whether it has, and sees that it does not happen later.
bool stop_failing();

/// The blocks that have been allocated and not freed.
long live_blocks();

}  // namespace tenfold::exhaustion
