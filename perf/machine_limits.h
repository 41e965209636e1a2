#pragma once

#include <cstdint>

#include "tenfold/dtype.h"

// What this machine can do on all of Tenfold's threads, with the widest vectors that Tenfold may
// use. Each figure is the best of several short runs, and is measured when it is first asked for.

namespace tenfold::perf {

/// The faster of reading, and of updating in place, a working set of this size again and again.
double streaming_bytes_per_second(std::int64_t working_set_bytes);

/// Of multiplications and additions in registers, at the precision of `dtype`.
double peak_flops_per_second(DType dtype);

}  // namespace tenfold::perf
