#pragma once

namespace tenfold {

struct Job;

/// True if the host has given a parallel-for, for the process or in a scope of this thread. Then
/// the library starts no thread.
bool host_runs_loops();

/// False, with nothing run, if the host's parallel-for cannot be called just now.
bool run_on_host(const Job& job);

}  // namespace tenfold
