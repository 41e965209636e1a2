#pragma once

#include "runtime/src/executable/program.h"
#include "runtime/src/files/archive.h"

namespace tenfold {

/// As `schedule` gave it, with its fallback. Its extension ops need an ExtensionTable.
void transcribe(Archive& archive, Program& program);

}  // namespace tenfold
