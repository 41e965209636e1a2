#include "runtime/src/extension/retyped_call.h"

#include <vector>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

std::vector<TensorType> on_cpu(std::vector<TensorType> types) {
  for (TensorType& type : types) type.device = cpu();
  return types;
}

}  // namespace

RetypedCall::RetypedCall(const CallRef& call, Device runs_on)
    : BufferCall(on_cpu(call->result_types())),
      call_(std::static_pointer_cast<const BufferCall>(call)),
      runs_on_(runs_on) {}

CallRef RetypedCall::with_sizes(const Substitution& sizes) const {
  const CallRef resized = call_->with_sizes(sizes);
  return resized == nullptr ? nullptr : std::make_shared<RetypedCall>(resized, runs_on_);
}

std::int64_t RetypedCall::workspace_bytes() const {
  return is_at_home() ? call_->workspace_bytes() : 0;
}

void RetypedCall::run(const Refs<ArrayRef>& operands, const Refs<ArrayRef>& results,
                      std::byte* workspace) const {
  if (is_at_home()) return call_->run(operands, results, workspace);
  Tensors moved;
  for (const ArrayRef& operand : operands) {
    moved.push_back(allocate_tensor({operand.dtype, operand.shape, own_device()}));
    transfer_array(runs_on_, operand, own_device(), TensorImpl::of(moved.back()).data);
  }
  const Tensors values = call_->evaluate(moved);
  for (std::size_t i = 0; i < values.size(); ++i) {
    transfer_array(own_device(), array_of(values[i], name()), runs_on_, results[i].data);
  }
}

}  // namespace tenfold
