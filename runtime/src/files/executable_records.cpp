#include "runtime/src/files/executable_records.h"

#include "runtime/src/files/gpu_records.h"
#include "runtime/src/files/program_records.h"
#include "runtime/src/files/value_records.h"

namespace tenfold {

// These are static, as a look-up by argument does not see into an unnamed namespace.

static void transcribe(Archive& archive, SavedKernel& kernel) {
  archive.field(1, kernel.library);
  archive.field(2, kernel.symbol);
  archive.field(3, kernel.scratch.bytes);
  archive.field(4, kernel.scratch.for_each_worker);
  archive.end();
}

static void transcribe(Archive& archive, Phase& phase) {
  archive.field(1, phase.program);
  archive.field(2, phase.gpu_kernels);
  archive.field(3, phase.links.arguments, {});
  archive.field(4, phase.links.argument_types, {});
  archive.field(5, phase.links.symbols, {});
  archive.field(6, phase.links.constraints, {});
  archive.field(7, phase.links.reads, {});
  archive.end();
}

static void transcribe(Archive& archive, SavedTarget& saved) {
  archive.field(1, saved.target.platform);
  archive.field(2, saved.target.name);
  archive.field(3, saved.convention);
  archive.field(4, saved.function);
  archive.end();
}

void transcribe(Archive& archive, SavedFunction& function) {
  std::vector<std::pair<std::string, gpu::Work>> works(function.works.begin(),
                                                       function.works.end());
  archive.field(1, function.data.inputs);
  archive.field(2, function.data.outputs);
  archive.field(3, function.data.constraints);
  archive.field(4, function.data.donated);
  archive.field(5, function.data.phases);
  archive.field(6, function.kernels);
  archive.field(7, works);
  archive.end();
  if (archive.is_reading()) function.works = {works.begin(), works.end()};
}

void transcribe(Archive& archive, ExecutableRoot& root) {
  archive.field(1, root.targets);
  archive.field(2, root.prefers_gpu);
  archive.field(3, root.trees, {});
  archive.end();
}

}  // namespace tenfold
