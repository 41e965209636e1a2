#include "runtime/src/executable/copier.h"

#include <memory>

#include "runtime/src/cpu/copy.h"
#include "runtime/src/executable/routine.h"

namespace tenfold {
namespace {

using cpu_kernels::copy_destination;
using cpu_kernels::copy_source;

/// Larger copies are tiled and threaded, and take far longer than planning that does.
constexpr std::int64_t longest_run = std::int64_t{128} << 10;
constexpr std::int64_t largest_box = std::int64_t{16} << 10;

class Copy final : public Instruction {
 public:
  Copy(const SlotArray& source, const SlotArray& destination)
      : source_(source.address),
        destination_(destination.address),
        copy_(source.outline, destination.outline) {}

  void run(Frame& frame) const override { copy_(source_.in(frame), destination_.in(frame)); }

 private:
  Address source_;
  Address destination_;
  Copier copy_;
};

}  // namespace

Copier::Copier(const ArrayRef& source, const ArrayRef& destination)
    : Copier(cpu_kernels::copy_loops(source, destination), cpu_kernels::item_bytes(destination)) {}

Copier::Copier(std::int64_t bytes) : Copier({{bytes, {1, 1}}}, 1) {}

Copier::Copier(const cpu_kernels::LoopNest& nest, std::int64_t item_bytes)
    : item_bytes_(item_bytes) {
  const std::int64_t bytes = count_of(nest) * item_bytes;
  if (bytes == 0 || (bytes <= longest_run && is_dense(nest, copy_source, item_bytes) &&
                     is_dense(nest, copy_destination, item_bytes))) {
    run_bytes_ = bytes;
  } else if (bytes <= largest_box) {
    box_ = std::make_unique<cpu_kernels::BoxCopy>(nest, item_bytes);
  } else {
    nest_ = std::make_unique<cpu_kernels::LoopNest>(nest);
  }
}

void Copier::copy(const std::byte* source, std::byte* destination) const {
  if (run_bytes_ > 0) {
    std::memcpy(destination, source, run_bytes_);
  } else if (box_) {
    (*box_)(source, destination);
  } else if (nest_) {
    cpu_kernels::copy_nest(*nest_, item_bytes_, source, destination);
  }
}

InstructionRef prepare(const CopyStep& step, const Routine& routine, const Linkage& /*linkage*/) {
  return std::make_unique<Copy>(routine.array(step.source), routine.array(step.destination));
}

}  // namespace tenfold
