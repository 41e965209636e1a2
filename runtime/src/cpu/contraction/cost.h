#pragma once

#include <cstdint>

#include "runtime/src/cpu/loops/loops.h"
#include "tenfold/dtype.h"

// Rough times in nanoseconds on one core with 32-byte vectors. They only rank the ways of doing a
// contraction and size its tasks, and are the same on every machine, so that plans are too.

namespace tenfold::cpu_kernels {

double blas_nanoseconds(DType dtype, const MatrixProduct& product);
double own_loop_nanoseconds(DType dtype, const MatrixProduct& product);
double packing_nanoseconds(std::int64_t bytes);

}  // namespace tenfold::cpu_kernels
