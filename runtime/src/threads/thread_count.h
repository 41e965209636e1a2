#pragma once

namespace tenfold {

inline constexpr int max_threads = 1024;

/// TENFOLD_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs that the affinity mask and the control
/// group's quota allow. A malformed TENFOLD_NUM_THREADS throws ArgumentError.
int default_thread_count();

}  // namespace tenfold
