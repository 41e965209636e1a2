#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/src/executable/copier.h"
#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/executable/routine.h"

// Control flow moves addresses, which is the same on every device. These hold the few things that
// it does to the memory itself. Each copy does nothing if its two addresses are equal.

namespace tenfold {

struct CpuMachine {
  class Copy {
   public:
    Copy(const ArrayRef& source, const ArrayRef& destination, const Linkage& /*linkage*/)
        : copier_(source, destination) {}
    Copy(std::int64_t bytes, const Linkage& /*linkage*/) : copier_(bytes) {}

    void operator()(Frame& /*frame*/, std::byte* source, std::byte* destination) const {
      copier_(source, destination);
    }

   private:
    Copier copier_;
  };

  class Swap {
   public:
    Swap(std::int64_t bytes, const Linkage& /*linkage*/) : bytes_(bytes) {}

    void operator()(Frame& /*frame*/, std::byte* first, std::byte* second) const {
      std::swap_ranges(first, first + bytes_, second);
    }

   private:
    std::int64_t bytes_;
  };

  /// Where a while loop's condition leaves its result.
  struct AnswerPlace {
    explicit AnswerPlace(const Linkage& /*linkage*/) {}

    std::byte* in(const Frame& /*frame*/, std::byte* on_stack) const { return on_stack; }
  };

  static bool holds(Frame& /*frame*/, const std::byte* predicate) {
    return *predicate != std::byte{0};
  }

  static void between_iterations(Frame& /*frame*/) {}
};

struct GpuMachine {
  class Copy {
   public:
    Copy(const ArrayRef& source, const ArrayRef& destination, GpuLinkage& linkage)
        : work_(&linkage.keep(linkage.planner().plan_copy(source, destination, linkage.target()))) {
    }
    Copy(const ArrayRef& source, const ArrayRef& destination, const Linkage& linkage)
        : Copy(source, destination, *linkage.gpu) {}
    Copy(std::int64_t bytes, const Linkage& linkage)
        : work_(&linkage.gpu->keep({{gpu::ByteCopy{{0}, {1}, bytes}}})) {}

    void operator()(Frame& frame, std::byte* source, std::byte* destination) const {
      if (source != destination) frame.gpu->add(*work_, std::array{source, destination});
    }

   private:
    const gpu::LoadedWork* work_;
  };

  class Swap {
   public:
    Swap(std::int64_t bytes, const Linkage& linkage)
        : work_(&linkage.gpu->keep(
              bytes == 0 ? gpu::Work()
                         : linkage.gpu->planner().plan_swap(bytes, linkage.gpu->target()))) {}

    void operator()(Frame& frame, std::byte* first, std::byte* second) const {
      frame.gpu->add(*work_, std::array{first, second});
    }

   private:
    const gpu::LoadedWork* work_;
  };

  class AnswerPlace {
   public:
    explicit AnswerPlace(const Linkage& linkage) : offset_(linkage.gpu->new_answer()) {}

    std::byte* in(const Frame& frame, std::byte* /*on_stack*/) const {
      return frame.gpu->answers() + offset_;
    }

   private:
    std::int64_t offset_;
  };

  static bool holds(Frame& frame, const std::byte* predicate) {
    return frame.gpu->holds(predicate);
  }

  static void between_iterations(Frame& frame) { frame.gpu->submit_if_long(); }
};

}  // namespace tenfold
