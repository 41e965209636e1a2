#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/executable/executable.h"
#include "runtime/src/memory/storage.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// The memory of one call.
class Frame {
 public:
  Frame(const Executable& executable, std::span<const Tensor> arguments)
      : executable_(executable),
        program_(executable.program),
        arguments_(arguments),
        workers_(num_threads()) {
    std::int64_t scratch_bytes = 0;
    for (const auto& kernel : executable.kernels) {
      scratch_bytes = std::max(scratch_bytes, kernel->scratch.total(workers_));
    }
    const std::int64_t arena_bytes = program_.arena_bytes.value();
    std::byte* arena = nullptr;
    if (arena_bytes + scratch_bytes > 0) {
      workspace_ = Storage::allocate(arena_bytes + scratch_bytes);
      arena = workspace_.data();
    }
    scratch_ = arena + arena_bytes;

    addresses_.resize(program_.buffers.size());
    tensors_.resize(program_.buffers.size());
    for (BufferId id = 0; id < std::ssize(program_.buffers); ++id) {
      const Buffer& buffer = program_.buffers[id];
      if (buffer.home == Buffer::Home::Result) tensors_[id] = allocate_tensor(buffer.type);
      addresses_[id] = buffer.home == Buffer::Home::Arena ? arena + buffer.place.value()
                                                          : TensorImpl::of(tensor(id)).data;
    }
  }

  void operator()(const KernelStep& step) {
    const LoadedKernel& kernel = *executable_.kernels[step.kernel];
    InlineVector<void*> buffers;
    for (const BufferId id : step.buffers) buffers.push_back(addresses_[id]);
    const KernelContext context{scratch_, kernel.scratch.for_each_worker ? kernel.scratch.bytes : 0,
                                workers_};
    if (kernel.function(&context, buffers.data(), nullptr) != 0) {
      fail<MemoryError>("jit: out of memory while starting the threads of a kernel");
    }
  }

  void operator()(const LibraryStep& step) const {
    std::vector<ArrayRef> operands;
    operands.reserve(step.operands.size());
    for (const BufferView& view : step.operands) operands.push_back(array(view));
    cpu_kernels::run(step.op, step.attributes, operands, array(step.result),
                     step.workspace < 0 ? nullptr : addresses_[step.workspace]);
  }

  void operator()(const CopyStep& step) const {
    cpu_kernels::copy(array(step.source), array(step.destination));
  }

  Tensor result(const BufferView& view) const {
    const Tensor& whole = tensor(view.buffer);
    const TensorImpl& impl = TensorImpl::of(whole);
    const bool as_it_is = !impl.weak && impl.type.shape == view.shape && whole.is_contiguous();
    Tensor shaped = as_it_is ? whole : make_view(whole, view.shape, view.layout);
    return impl.storage.is_borrowed() ? copy_of(shaped) : shaped;
  }

 private:
  /// Of a buffer outside the arena.
  const Tensor& tensor(BufferId id) const {
    const Buffer& buffer = program_.buffers[id];
    if (buffer.home == Buffer::Home::Argument) return arguments_[buffer.place.value()];
    if (buffer.home == Buffer::Home::Constant) return program_.constants[buffer.place.value()];
    return tensors_[buffer.home == Buffer::Home::InResult ? buffer.place.value() : id];
  }

  ArrayRef array(const BufferView& view) const {
    const DType dtype = program_.buffers[view.buffer].type.dtype;
    const std::int64_t offset = view.layout.offset * static_cast<std::int64_t>(itemsize(dtype));
    return {addresses_[view.buffer] + offset, dtype, view.shape, view.layout.strides};
  }

  const Executable& executable_;
  const Program& program_;
  std::span<const Tensor> arguments_;
  int workers_;
  Storage workspace_;
  std::byte* scratch_ = nullptr;
  InlineVector<std::byte*> addresses_;
  std::vector<Tensor> tensors_;
};

}  // namespace

std::vector<Tensor> execute(const Executable& executable, std::span<const Tensor> arguments) {
  const DefaultFloatMode mode;
  Frame frame(executable, arguments);
  for (const Step& step : executable.program.steps) std::visit(frame, step);
  std::vector<Tensor> results;
  results.reserve(executable.program.results.size());
  for (const BufferView& view : executable.program.results) results.push_back(frame.result(view));
  return results;
}

}  // namespace tenfold
