#pragma once

#include "runtime/src/files/archive.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold {

/// A primitive or a composite, by name, with its attributes. Those of a call are left to the
/// caller.
struct SavedOp {
  Op& op;
  Attributes& attributes;
};

void transcribe(Archive& archive, SavedOp& saved);

}  // namespace tenfold
