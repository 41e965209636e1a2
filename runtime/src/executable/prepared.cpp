#include "runtime/src/executable/prepared.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

Routine link(Linkage& linkage) {
  for (const StepBlock& block : linkage.program.blocks)
    linkage.routines.emplace_back(block, linkage);
  return {linkage.program, linkage};
}

}  // namespace

LinkedProgram::LinkedProgram(Linkage linkage)
    : linkage_(std::move(linkage)), main_(link(linkage_)) {
  const Program& program = linkage_.program;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.home == Buffer::Home::Argument)
      arguments_.emplace_back(main_.slot(id), buffer.place.value());
  }
  std::unordered_map<BufferId, std::size_t> firsts;
  std::unordered_set<std::int64_t> returned;
  for (const BufferView& view : program.results) {
    first_results_.push_back(firsts.try_emplace(view.buffer, first_results_.size()).first->second);
    const Buffer& buffer = program.buffers[view.buffer];
    if (buffer.home == Buffer::Home::Argument) returned.insert(buffer.place.value());
  }
  for (const auto& [argument, result] : program.overwrites) {
    if (is_direct(result) && !returned.contains(argument)) {
      overwrites_.emplace_back(argument, result);
    }
  }
  std::ranges::sort(overwrites_);
}

bool LinkedProgram::is_direct(std::size_t result) const {
  const BufferView& view = linkage_.program.results[result];
  return first_results_[result] == result && is_plain(view) &&
         linkage_.program.buffers[view.buffer].home == Buffer::Home::Result;
}

std::vector<Tensor> LinkedProgram::make_results(std::span<const Tensor> arguments,
                                                std::span<const Tensor> destinations, Device device,
                                                Frame& frame) const {
  const Program& program = linkage_.program;
  std::vector<Tensor> results;
  results.reserve(program.results.size());
  for (const BufferView& view : program.results) {
    const Buffer& buffer = program.buffers[view.buffer];
    if (const std::size_t first = first_results_[results.size()]; first < results.size()) {
      results.push_back(results[first]);
    } else if (buffer.home == Buffer::Home::Result) {
      results.push_back(has_destination(destinations, first)
                            ? destinations[first]
                            : allocate_tensor({buffer.type.dtype, buffer.type.shape, device}));
      frame.slots[main_.slot(view.buffer)] = TensorImpl::of(results.back()).data;
    } else if (buffer.home == Buffer::Home::Argument) {
      results.push_back(arguments[buffer.place.value()]);
    } else {
      results.push_back(linkage_.constants[buffer.place.value()]);
    }
  }
  return results;
}

Tensor as_viewed(Tensor whole, const BufferView& view) {
  const TensorImpl& impl = TensorImpl::of(whole);
  const bool is_borrowed = impl.storage.is_borrowed();
  if (impl.weak || impl.type.shape != view.shape || !whole.is_contiguous()) {
    whole = make_view(whole, view.shape, view.layout.fixed());
  }
  return is_borrowed ? copy_of(whole) : std::move(whole);
}

}  // namespace tenfold
