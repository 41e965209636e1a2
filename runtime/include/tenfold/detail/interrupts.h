#pragma once

/// For language bindings. It is not a stable interface.
namespace tenfold::detail {

/// Throws to abandon the work that is running on the calling thread.
using InterruptCheck = void (*)();

/// From now on long work calls `check`, unless that is null, about ten times a second on each
/// thread that takes part.
void set_interrupt_check(InterruptCheck check);

}  // namespace tenfold::detail
