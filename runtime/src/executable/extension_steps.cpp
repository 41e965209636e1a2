#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/copier.h"
#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/routine.h"
#include "runtime/src/extension/extension_call.h"
#include "runtime/src/memory/storage.h"

namespace tenfold {
namespace {

bool needs_contiguous_operands(const ExtensionStep& step) {
  const auto* const call = dynamic_cast<const ExtensionCall*>(step.call.get());
  return call != nullptr && call->definition().contiguous;
}

class ExtensionRun final : public Instruction {
 public:
  ExtensionRun(const ExtensionStep& step, const Routine& routine, Linkage& linkage)
      : call_(*step.call),
        operands_(routine.arrays(step.operands)),
        results_(routine.arrays(step.results)),
        workspace_(routine.slot(step.workspace)) {
    if (linkage.gpu == nullptr && needs_contiguous_operands(step)) plan_copies(linkage);
  }

  void run(Frame& frame) const override {
    if (frame.gpu != nullptr) frame.gpu->submit();
    frame.arrays.clear();
    frame.arrays.reserve(operands_.size() + results_.size());
    auto dense = copies_.begin();
    for (const SlotArray& operand : operands_) {
      const ArrayRef array = operand.in(frame);
      if (dense == copies_.end() || dense->operand != frame.arrays.size()) {
        frame.arrays.push_back(array);
        continue;
      }
      std::byte* const place = frame.scratch + dense->offset;
      dense->copy(array.data, place);
      frame.arrays.push_back({place, array.dtype, array.shape, dense->strides});
      ++dense;
    }
    for (const SlotArray& result : results_) frame.arrays.push_back(result.in(frame));
    const std::span<const ArrayRef> arrays = frame.arrays;
    call_.run(arrays.first(operands_.size()), arrays.last(results_.size()),
              frame.slots[workspace_]);
  }

 private:
  /// A contiguous copy of an operand in the scratch memory, which the op would otherwise allocate.
  struct DenseCopy {
    std::size_t operand;
    std::int64_t offset;
    Strides strides;
    Copier copy;
  };

  void plan_copies(Linkage& linkage) {
    constexpr auto line = static_cast<std::int64_t>(Storage::alignment);
    Dim bytes = 0;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const ArrayRef& source = operands_[i].outline;
      if (is_contiguous(source.shape, source.strides)) continue;
      const Strides dense = dense_strides(source.shape);
      copies_.push_back(
          {i, bytes.value(), dense, Copier(source, {nullptr, source.dtype, source.shape, dense})});
      bytes = (bytes + byte_count({source.dtype, source.shape}) + (line - 1)) / line * line;
    }
    linkage.scratch.include({bytes.value(), false});
  }

  const BufferCall& call_;
  std::vector<SlotArray> operands_;
  std::vector<SlotArray> results_;
  Slot workspace_;
  std::vector<DenseCopy> copies_;
};

}  // namespace

InstructionRef prepare(const ExtensionStep& step, const Routine& routine, Linkage& linkage) {
  linkage.most_arrays = std::max(linkage.most_arrays, step.operands.size() + step.results.size());
  return std::make_unique<ExtensionRun>(step, routine, linkage);
}

}  // namespace tenfold
