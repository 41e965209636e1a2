#pragma once

/// For language bindings. It is not a stable interface.
namespace tenfold::detail {

/// Throws to abandon the loop that is running on the calling thread.
using InterruptCheck = void (*)();

/// From now on a loop calls `check`, unless that is null, between iterations and about ten times a
/// second.
void set_interrupt_check(InterruptCheck check);

}  // namespace tenfold::detail
