#include "runtime/src/cpu/loops/isa/lanes.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {

constinit const Loops table = {find_map, find_convert, find_fold, find_product};

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
