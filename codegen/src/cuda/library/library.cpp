#include "codegen/src/cuda/library/library.h"

#include <variant>

#include "codegen/src/cuda/library/fold.h"
#include "codegen/src/cuda/library/map.h"
#include "codegen/src/cuda/library/primitives.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"
#include "schedules/src/gpu/library/assembly_schedule.h"

namespace tenfold::gpu {
namespace library {
namespace {

void add_full(WorkBuilder& work, const PrimitiveUse& use) {
  alignas(pack_bytes) std::byte element[pack_bytes];
  store_scalar(std::get<FullAttributes>(use.attributes).value, use.result.dtype, element);
  add_fill(work, use.result.dtype, count_of(use.result), element, {0});
}

}  // namespace

void add_primitive(WorkBuilder& work, const PrimitiveUse& use) {
  if (is_empty(use.result)) return;
  if (class_of(use.op) == OpClass::Elementwise) return add_elementwise(work, use);
  if (class_of(use.op) == OpClass::Reduction) return add_reduction(work, use);
  if (class_of(use.op) == OpClass::Scan) return add_scan(work, use);
  switch (use.op) {
    case Op::ArgSort: return add_argsort(work, use);
    case Op::Full: return add_full(work, use);
    case Op::Iota: return add_iota(work, use);
    case Op::Pad: return add_pad(work, use);
    case Op::Concat: return add_concat(work, use);
    case Op::Gather: return add_gather(work, use);
    case Op::Scatter: return add_scatter(work, use);
    case Op::DotGeneral: return add_contraction(work, use);
    case Op::CheckIndex: return add_check_index(work, use);
    default:
      fail<InternalError>("internal error, please report it: {} has no kernel", info(use.op).name);
  }
}

}  // namespace library

Work plan_primitive(const PrimitiveUse& use, const Target& target) {
  library::WorkBuilder work({target});
  library::add_primitive(work, use);
  return work.finish();
}

Work plan_copy(const ArrayRef& source, const ArrayRef& destination, const Target& target) {
  library::WorkBuilder work({target});
  if (!library::is_empty(source)) {
    library::add_copy(work, source.dtype, library::copy_loops(source, destination.strides), {{0}},
                      {1});
  }
  return work.finish();
}

}  // namespace tenfold::gpu
