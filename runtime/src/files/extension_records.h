#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/src/files/archive.h"
#include "runtime/src/primitives/call.h"
#include "tenfold/extension.h"

namespace tenfold {

/// The state of an archive that holds extension ops.
struct ExtensionTable {
  /// Those that the user has given to a reader, or that a writer has met.
  std::vector<Extension> ops = {};
  /// For reading a program: where it runs. For a graph there is none.
  std::optional<Device> runs_on = {};
};

/// The op's name and version, its attributes and its types. The reader applies the shape rule of
/// the op that it was given, so the workspace is what that op needs on this machine. Throws
/// ArgumentError if the op is missing or gives other results, or if two ops share a name and a
/// version.
void transcribe(Archive& archive, std::shared_ptr<const BufferCall>& call);

}  // namespace tenfold
