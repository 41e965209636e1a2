#pragma once

#include "graph/src/files/traced_graph_data.h"
#include "runtime/src/files/executable_records.h"

// Each compiles a function for one target, and adds its records and machine code to a file's pool.

namespace tenfold {

SavedTarget save_for_cpu(Pool& pool, const detail::TracedGraphData& traced,
                         InstructionSet instruction_set);

/// It needs NVRTC, and no GPU.
SavedTarget save_for_gpu(Pool& pool, const detail::TracedGraphData& traced, int architecture);

}  // namespace tenfold
