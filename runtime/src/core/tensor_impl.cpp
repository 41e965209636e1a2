#include "runtime/src/core/tensor_impl.h"

#include <utility>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/small_tensors.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/profiler/activities.h"

namespace tenfold {
namespace {

Tensor duplicate(const TensorImpl& from) {
  return TensorImpl::adopt(new TensorImpl{.weak = from.weak,
                                          .type = from.type,
                                          .traced = from.traced,
                                          .inner = from.inner,
                                          .tangent = from.tangent,
                                          .record = from.record,
                                          .strides = from.strides,
                                          .data = from.data,
                                          .storage = from.storage});
}

/// Puts `same`, which has the value of `x`, on the tape as an op that does nothing would.
Tensor following(const Tensor& x, Tensor same) {
  if (!is_taped(x)) return same;
  const TensorImpl& from = TensorImpl::of(x);
  // A trace must see that it captures a taped tensor, whether or not the tape is recording.
  const bool stays = is_recording() || active_interpreter() != nullptr;
  return with_record(std::move(same), stays ? from.record->for_results() : nullptr,
                     from.traced.value);
}

std::string_view advice_on_reading(Stands stands) {
  switch (stands) {
    case Stands::Differentiated:
      return "carries a derivative, which reading it would lose; compute with Tenfold's ops, "
             "return it as an auxiliary output, or read stop_gradient(x) if a constant is meant";
    case Stands::Batched:
      return "is mapped by vmap, so it has a value for each item; use where() or cond() to branch "
             "on it, or return it to read it";
    case Stands::Staged: break;
  }
  return "is traced, so it has no value yet; use cond() or where() to branch on it and "
         "while_loop() to loop on it, return it to read it, or make the argument that it comes "
         "from static. A symbolic size is traced too once it meets / or a float: use // and "
         "Tenfold's ops, or make that axis static";
}

}  // namespace

void TensorImpl::throw_undefined() {
  fail<ArgumentError>(
      "this tensor holds nothing: it was default-constructed, moved from, or is the grad() of a "
      "tensor that no backward has reached. Assign to it first, or test it with defined()");
}

// The next two are on the path of every op. They fill the TensorImpl member by member, because an
// initialiser list makes the compiler clear all of it first, which takes as long as a small kernel.

Tensor allocate_tensor(TensorType type) {
  const std::int64_t bytes = byte_count(type);
  const bool is_small = bytes > 0 && bytes <= most_small_bytes && type.device.is_cpu();
  Tensor x = TensorImpl::adopt(is_small ? take_small_tensor(bytes) : new TensorImpl);
  TensorImpl& impl = TensorImpl::of(x);
  impl.small_count = 0;
  if (!is_small) {
    impl.storage = Storage::allocate(static_cast<std::size_t>(bytes), type.device);
    impl.data = impl.storage.data();
  }
  impl.strides = dense_strides(type.shape);
  impl.type = std::move(type);
  if (is_small) {
    impl.small_count = static_cast<std::uint16_t>(
        static_cast<std::uint32_t>(bytes) / static_cast<std::uint32_t>(itemsize(impl.type.dtype)));
  }
  return x;
}

Tensor make_view(const Tensor& base, Shape shape, Layout layout) {
  const TensorImpl& from = TensorImpl::of(base);
  Tensor x = start_view(from);
  TensorImpl& impl = TensorImpl::of(x);
  impl.type.shape = std::move(shape);
  impl.strides = std::move(layout.strides);
  // An empty tensor on a device has no address.
  if (impl.data != nullptr) {
    impl.data += layout.offset * static_cast<std::int64_t>(itemsize(from.type.dtype));
  }
  return x;
}

Tensor make_traced(TensorType type, TracedValue value) {
  return TensorImpl::adopt(new TensorImpl{.type = std::move(type), .traced = value});
}

Tensor make_scalar(const Scalar& value, DType dtype) {
  Tensor x = allocate_tensor({dtype});
  store_scalar(value, dtype, TensorImpl::of(x).data);
  return x;
}

Tensor with_weakness(const Tensor& x, bool weak) {
  const TensorImpl& from = TensorImpl::of(x);
  if (from.weak == weak) return following(x, x);
  Tensor result = duplicate(from);
  TensorImpl::of(result).weak = weak;
  return following(x, std::move(result));
}

Tensor with_record(Tensor x, RecordRef record, int result) {
  const TensorImpl& from = TensorImpl::of(x);
  if (from.record == record && from.traced.value == result) return x;
  if (from.references.load(std::memory_order_acquire) != 1) x = duplicate(from);
  TensorImpl& impl = TensorImpl::of(x);
  impl.traced.value = record != nullptr ? result : 0;
  impl.record = std::move(record);
  return x;
}

Tensor owned(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return impl.traced.trace == 0 && impl.storage.is_borrowed() ? copy_of(x) : x;
}

ArrayRef array_of(const Tensor& x, std::string_view op) {
  const TensorImpl& impl = TensorImpl::of(x);
  if (impl.traced.trace != 0) [[unlikely]] {
    fail<ArgumentError>("{}: this tensor ({}) {}", op, to_string(impl.type),
                        advice_on_reading(impl.traced.stands));
  }
  return {impl.data, impl.type.dtype, impl.type.shape, impl.strides};
}

Tensor copy_of(const Tensor& x) {
  const ArrayRef source = array_of(x, "copy");
  Tensor result = allocate_tensor(type_of(x));
  const Span span([&] { return activity_of("copy", {x}, {result}); });
  copy_array(x.device(), source, array_of(result, "copy"));
  return following(x, std::move(result));
}

}  // namespace tenfold
