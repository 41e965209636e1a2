#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/src/files/archive.h"
#include "runtime/src/gpu/fused_kernel.h"
#include "runtime/src/gpu/work.h"

namespace tenfold::gpu {

/// The state of an archive that holds a GPU's work: each code that it has met, once. A file has no
/// source, so a code that is read has no body.
struct CodeTable {
  std::vector<CodeRef> codes = {};
  /// While writing, the place of each body in `codes`.
  std::unordered_map<std::string_view, std::size_t> places = {};
};

void transcribe(Archive& archive, FusedKernel& kernel);
void transcribe(Archive& archive, Work& work);
void transcribe(Archive& archive, ByteCopy& copy);

}  // namespace tenfold::gpu
