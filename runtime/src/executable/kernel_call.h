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

  /// A call with all its arguments, which can be made again and again.
  struct Bound {
    KernelFunction function = nullptr;
    void* const* addresses = nullptr;
    const std::int64_t* sizes = nullptr;
    KernelContext context = {};

    void operator()() const {
      if (function(&context, addresses, sizes) != 0 || context.failure) [[unlikely]] {
        rethrow_failure(context);
      }
    }
  };

  /// `addresses` will hold that of each of `buffers()`.
  Bound bound_to(const Frame& frame, std::byte* const* addresses) const {
    return {function_,
            reinterpret_cast<void* const*>(addresses),
            sizes_.data(),
            {frame.scratch, scratch_stride_, frame.workers}};
  }

 private:
  /// It leaves the context fit for another call.
  [[noreturn]] static void rethrow_failure(const KernelContext& context);

  KernelFunction function_;
  std::int64_t scratch_stride_ = 0;
  std::vector<std::int64_t> sizes_;
  std::vector<Slot> buffers_;
};

}  // namespace tenfold
