#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/routine.h"

namespace tenfold {
namespace {

class ExtensionCall final : public Instruction {
 public:
  ExtensionCall(const ExtensionStep& step, const Routine& routine)
      : call_(*step.call),
        operands_(routine.arrays(step.operands)),
        results_(routine.arrays(step.results)),
        workspace_(routine.slot(step.workspace)) {}

  void run(Frame& frame) const override {
    if (frame.gpu != nullptr) frame.gpu->submit();
    frame.arrays.clear();
    frame.arrays.reserve(operands_.size() + results_.size());
    for (const SlotArray& operand : operands_) frame.arrays.push_back(operand.in(frame));
    for (const SlotArray& result : results_) frame.arrays.push_back(result.in(frame));
    const std::span<const ArrayRef> arrays = frame.arrays;
    call_.run(arrays.first(operands_.size()), arrays.last(results_.size()),
              frame.slots[workspace_]);
  }

 private:
  const BufferCall& call_;
  std::vector<SlotArray> operands_;
  std::vector<SlotArray> results_;
  Slot workspace_;
};

}  // namespace

InstructionRef prepare(const ExtensionStep& step, const Routine& routine, Linkage& linkage) {
  linkage.most_arrays = std::max(linkage.most_arrays, step.operands.size() + step.results.size());
  return std::make_unique<ExtensionCall>(step, routine);
}

}  // namespace tenfold
