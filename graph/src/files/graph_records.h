#pragma once

#include "graph/src/ir/graph.h"
#include "runtime/src/files/archive.h"

namespace tenfold {

inline constexpr int deepest_rule = 16;

/// The state of an archive that graphs are written to.
struct RuleDepth {
  /// A custom rule may apply functions that have rules. Those are kept this many levels deep.
  int limit = 0;
  int reached = 0;
};

/// A graph that captures nothing, with all that it calls. Its extension ops need an ExtensionTable.
/// Reading moves constants to their devices, and checks only what `check` relies on.
void transcribe(Archive& archive, Graph& graph);

}  // namespace tenfold
