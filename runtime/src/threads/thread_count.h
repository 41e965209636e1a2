#pragma once

namespace tenfold {

inline constexpr int max_threads = 1024;

/// TENFOLD_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs that the affinity mask and the control
/// group's quota allow. A malformed TENFOLD_NUM_THREADS throws ArgumentError.
int default_thread_count();

/// Throws ArgumentError unless `count` is from 1 to `max_threads`.
void check_thread_count(const char* caller, int count);

}  // namespace tenfold
