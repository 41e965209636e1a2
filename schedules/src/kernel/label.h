#pragma once

#include "runtime/src/executable/program.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {

KernelLabel label_of(const Kernel& kernel);

}  // namespace tenfold
