#include "runtime/src/executable/executable.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/routine.h"
#include "runtime/src/memory/storage.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// Tables of up to this many addresses go on the stack.
constexpr std::size_t small_table = 128;

Routine link(Linkage& linkage) {
  for (const StepBlock& block : linkage.program.blocks)
    linkage.routines.emplace_back(block, linkage);
  return {linkage.program, linkage};
}

Tensor as_viewed(Tensor whole, const BufferView& view) {
  const TensorImpl& impl = TensorImpl::of(whole);
  const bool is_borrowed = impl.storage.is_borrowed();
  if (impl.weak || impl.type.shape != view.shape || !whole.is_contiguous()) {
    whole = make_view(whole, view.shape, view.layout);
  }
  return is_borrowed ? copy_of(whole) : std::move(whole);
}

}  // namespace

class Executable::Prepared {
 public:
  Prepared(Program program, LoadedKernels kernels)
      : program_(std::move(program)),
        kernels_(std::move(kernels)),
        linkage_{program_, kernels_},
        main_(link(linkage_)) {
    for (const auto& kernel : kernels_) {
      ScratchNeed& most = kernel->scratch.for_each_worker ? own_scratch_ : shared_scratch_;
      most.bytes = std::max(most.bytes, kernel->scratch.bytes);
    }
    for (BufferId id = 0; id < std::ssize(program_.buffers); ++id) {
      const Buffer& buffer = program_.buffers[id];
      if (buffer.home == Buffer::Home::Argument)
        arguments_.emplace_back(main_.slot(id), buffer.place.value());
    }
    std::unordered_map<BufferId, std::size_t> firsts;
    for (const BufferView& view : program_.results) {
      first_results_.push_back(
          firsts.try_emplace(view.buffer, first_results_.size()).first->second);
    }
  }

  const Program& program() const { return program_; }

  std::vector<Tensor> run(std::span<const Tensor> arguments) const {
    const DefaultFloatMode mode;
    const int workers = num_threads();
    const std::int64_t arena_bytes = program_.arena_bytes.value();
    const std::int64_t bytes =
        arena_bytes + std::max(own_scratch_.total(workers), shared_scratch_.total(workers));
    const Storage workspace = bytes > 0 ? Storage::allocate(bytes) : Storage();
    std::byte* const arena = bytes > 0 ? workspace.data() : nullptr;

    const std::vector<std::byte*>& initial = linkage_.initial_slots;
    const std::size_t addresses = initial.size() + linkage_.most_kernel_buffers;
    std::array<std::byte*, small_table> small;
    std::vector<std::byte*> large(addresses > small_table ? addresses : 0);
    std::byte** const table = large.empty() ? small.data() : large.data();
    Frame frame{table, std::ranges::copy(initial, table).out, arena + arena_bytes, workers};

    for (const auto& [slot, number] : arguments_)
      table[slot] = TensorImpl::of(arguments[number]).data;
    std::vector<Tensor> results = make_results(arguments, frame);
    main_.place(frame, arena);
    main_.run(frame);
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = as_viewed(std::move(results[i]), program_.results[i]);
    }
    return results;
  }

 private:
  /// The whole buffer of each result.
  std::vector<Tensor> make_results(std::span<const Tensor> arguments, Frame& frame) const {
    std::vector<Tensor> results;
    results.reserve(program_.results.size());
    for (const BufferView& view : program_.results) {
      const Buffer& buffer = program_.buffers[view.buffer];
      if (const std::size_t first = first_results_[results.size()]; first < results.size()) {
        results.push_back(results[first]);
      } else if (buffer.home == Buffer::Home::Result) {
        results.push_back(allocate_tensor(buffer.type));
        frame.slots[main_.slot(view.buffer)] = TensorImpl::of(results.back()).data;
      } else if (buffer.home == Buffer::Home::Argument) {
        results.push_back(arguments[buffer.place.value()]);
      } else {
        results.push_back(program_.constants[buffer.place.value()]);
      }
    }
    return results;
  }

  Program program_;
  LoadedKernels kernels_;
  Linkage linkage_;
  Routine main_;
  ScratchNeed own_scratch_{.for_each_worker = true};
  ScratchNeed shared_scratch_;
  /// The slot and the number of each argument that is read.
  std::vector<std::pair<Slot, std::size_t>> arguments_;
  /// For each result, the first that has its buffer.
  std::vector<std::size_t> first_results_;
};

Executable::Executable(Program program, LoadedKernels kernels)
    : prepared_(std::make_shared<const Prepared>(std::move(program), std::move(kernels))) {}

const Program& Executable::program() const { return prepared_->program(); }

std::vector<Tensor> execute(const Executable& executable, std::span<const Tensor> arguments) {
  return executable.prepared_->run(arguments);
}

}  // namespace tenfold
