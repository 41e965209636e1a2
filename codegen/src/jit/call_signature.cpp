#include "codegen/src/jit/call_signature.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

std::optional<Strides> permuted_strides(const Tensor& x) {
  if (x.is_traced() || x.is_contiguous()) return std::nullopt;
  Strides strides = x.strides();
  AxisList order;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (x.size(axis) == 1) {
      strides[axis] = 0;
    } else {
      order.push_back(axis);
    }
  }
  std::ranges::sort(order, {}, [&](int axis) { return strides[axis]; });
  std::int64_t covered = 1;
  for (const int axis : order) {
    if (strides[axis] != covered) return std::nullopt;
    covered *= x.size(axis);
  }
  return strides;
}

}  // namespace

std::string trace_key(std::string_view static_key, std::span<const Tensor> arguments) {
  std::string key;
  key.reserve(static_key.size() + 8 + 32 * arguments.size());
  const auto append = [&](const auto& word) {
    key.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  append(static_key.size());
  key += static_key;
  for (const Tensor& argument : arguments) {
    const TensorImpl& impl = TensorImpl::of(argument);
    append(impl.type.dtype);
    append(impl.type.device);
    append(impl.weak);
    append(static_cast<std::uint8_t>(impl.type.rank()));
    for (const Dim extent : impl.type.shape) append(extent);
  }
  return key;
}

TracedCall trace_call(std::span<const TraceInput> inputs, const detail::FlatFunction& function) {
  TracedCall call;
  call.graph = trace(inputs, [&](std::span<const Tensor> stand_ins) {
    detail::FlatResult result = function(stand_ins);
    call.structure = std::move(result.structure);
    return std::move(result.tensors);
  });
  return call;
}

std::vector<Strides> strides_to_compile_for(std::span<const Tensor> arguments) {
  std::vector<Strides> all;
  if (std::ranges::none_of(arguments,
                           [](const Tensor& x) { return permuted_strides(x).has_value(); })) {
    return all;
  }
  for (const Tensor& x : arguments) {
    all.push_back(permuted_strides(x).value_or(dense_strides(x.shape())));
  }
  return all;
}

ScheduleOptions options_for(std::span<const Strides> strides) {
  ScheduleOptions options;
  for (const Strides& each : strides)
    options.input_strides.push_back(DimLayout::of({0, each}).strides);
  return options;
}

}  // namespace tenfold
