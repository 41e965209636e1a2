#pragma once

#include "runtime/src/core/sizes.h"
#include "runtime/src/executable/program.h"

namespace tenfold {

/// The program for these values of its symbols, which meet its graph's constraints: every Dim is an
/// integer, and the memory is laid out. It is the fallback's if a guard fails. Kernels keep their
/// numbers, and nothing is compiled.
Program specialise(const Program& program, const SizeValues& sizes);

}  // namespace tenfold
