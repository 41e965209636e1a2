#include "runtime/src/primitives/call.h"

#include <atomic>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/profiler/activities.h"

namespace tenfold {
namespace {

std::atomic<std::uint64_t> calls_made = 0;

std::vector<ArrayRef> arrays_of(std::span<const Tensor> tensors, std::string_view op) {
  std::vector<ArrayRef> arrays;
  arrays.reserve(tensors.size());
  for (const Tensor& x : tensors) arrays.push_back(array_of(x, op));
  return arrays;
}

}  // namespace

Call::Call(Kind kind, std::vector<TensorType> result_types)
    : kind_(kind), number_(++calls_made), result_types_(std::move(result_types)) {}

std::string Call::identity() const { return fmt::format("#{}", number_); }

CallRef Call::with_sizes(const Substitution& /*sizes*/) const { return nullptr; }

BufferCall::BufferCall(std::vector<TensorType> result_types)
    : Call(Kind::Extension, std::move(result_types)) {}

Tensors BufferCall::evaluate(std::span<const Tensor> operands) const {
  Tensors results;
  results.reserve(result_types().size());
  for (const TensorType& type : result_types()) results.push_back(allocate_tensor(type));
  const std::int64_t bytes = workspace_bytes();
  const Storage workspace =
      bytes > 0 ? Storage::allocate(bytes, result_types()[0].device) : Storage();
  const DefaultFloatMode mode;
  const Span span([&] { return activity_of(name(), operands, results); });
  run(arrays_of(operands, name()), arrays_of(results, name()),
      bytes > 0 ? workspace.data() : nullptr);
  return results;
}

std::vector<TensorType> types_of(std::span<const Tensor> tensors) {
  std::vector<TensorType> types;
  types.reserve(tensors.size());
  for (const Tensor& x : tensors) types.push_back(type_of(x));
  return types;
}

}  // namespace tenfold
