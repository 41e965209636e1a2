#pragma once

namespace tenfold::python {

/// Has long loops run Python's signal handlers, so that Ctrl-C ends one with KeyboardInterrupt.
void let_signals_interrupt_loops();

}  // namespace tenfold::python
