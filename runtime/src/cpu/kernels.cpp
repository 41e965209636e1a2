#include "runtime/src/cpu/kernels.h"

#include <variant>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/assembly.h"
#include "runtime/src/cpu/contraction/contraction.h"
#include "runtime/src/cpu/elementwise.h"
#include "runtime/src/cpu/indexing/indexing.h"
#include "runtime/src/cpu/ordering/ordering.h"
#include "runtime/src/cpu/reduction.h"
#include "runtime/src/cpu/scan.h"

namespace tenfold::cpu_kernels {

void run(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
         const ArrayRef& result, std::byte* workspace) {
  if (is_empty(result)) return;
  if (class_of(op) == OpClass::Elementwise) return elementwise(op, operands, result);
  if (class_of(op) == OpClass::Reduction) {
    return reduce(op, operands[0], std::get<AxesAttributes>(attributes).axes, result);
  }
  if (class_of(op) == OpClass::Scan)
    return scan(op, operands, std::get<AxesAttributes>(attributes).axes[0], result);
  switch (op) {
    case Op::ArgSort:
      return argsort(std::get<SortAttributes>(attributes), operands[0], result, workspace);
    case Op::Full: return full(std::get<FullAttributes>(attributes).value, result);
    case Op::Iota: return iota(std::get<IotaAttributes>(attributes).axis, result);
    case Op::Size: return full(std::get<SizeAttributes>(attributes).size.value(), result);
    case Op::Pad: return pad(std::get<PadAttributes>(attributes), operands[0], operands[1], result);
    case Op::Concat: return concat(std::get<AxesAttributes>(attributes).axes[0], operands, result);
    case Op::Gather:
      return gather(std::get<GatherAttributes>(attributes), operands[0], operands[1], result);
    case Op::Scatter:
      return scatter(std::get<ScatterAttributes>(attributes), operands[0], operands[1], operands[2],
                     result);
    case Op::DotGeneral:
      return contract(std::get<DotAttributes>(attributes), operands[0], operands[1], result,
                      workspace);
    case Op::CheckIndex:
      return check_index(std::get<CheckIndexAttributes>(attributes), operands[0], result);
    default:
      fail<InternalError>("internal error, please report it: {} has no kernel", info(op).name);
  }
}

std::int64_t workspace_bytes(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
                             const ArrayRef& result) {
  if (op == Op::ArgSort) return argsort_workspace_bytes(operands[0], result);
  if (op != Op::DotGeneral) return 0;
  return contraction_workspace_bytes(std::get<DotAttributes>(attributes), operands[0], operands[1],
                                     result);
}

}  // namespace tenfold::cpu_kernels
