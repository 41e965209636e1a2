#pragma once

namespace tenfold::perf {

/// Registers the benchmarks of what control flow and the tape cost beyond their arithmetic.
void register_overheads();

}  // namespace tenfold::perf
