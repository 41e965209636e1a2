#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/src/executable/routine.h"

namespace tenfold {

/// A KernelStep on the CPU.
class KernelCall final : public Instruction {
 public:
  KernelCall(const KernelStep& step, const Routine& routine, Linkage& linkage);

  /// In the kernel's order.
  const std::vector<Slot>& buffers() const { return buffers_; }

  void run(Frame& frame) const override;

  /// The same, given the address of each of `buffers()`.
  void run_on(const Frame& frame, std::byte* const* addresses) const {
    const KernelContext context{frame.scratch, scratch_stride_, frame.workers};
    const std::int32_t error =
        function_(&context, reinterpret_cast<void* const*>(addresses), sizes_.data());
    if (error != 0 || context.failure) [[unlikely]] {
      rethrow_failure(context);
    }
  }

 private:
  [[noreturn]] static void rethrow_failure(const KernelContext& context);

  KernelFunction function_;
  std::int64_t scratch_stride_ = 0;
  std::vector<std::int64_t> sizes_;
  std::vector<Slot> buffers_;
};

}  // namespace tenfold
