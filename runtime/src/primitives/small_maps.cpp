#include "runtime/src/primitives/small_maps.h"

#include <array>
#include <atomic>
#include <iterator>

#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/small_tensors.h"
#include "runtime/src/core/vector_float_mode.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/repeat_item.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/profiler/span.h"

namespace tenfold {
namespace {

using cpu_kernels::MapLoop;

constexpr std::size_t dtype_count = static_cast<std::size_t>(complex128) + 1;

/// For each op and dtype, once it has been asked for and if it has one.
constinit std::array<std::array<std::atomic<MapLoop>, dtype_count>, std::size(op_table)>
    known_loops = {};

/// The same, only for real ops that keep the dtype and use nothing but the vector unit.
constinit decltype(known_loops) plain_loops = {};

/// Only the library's functions, which the dearer ops call, use the x87 unit.
bool is_plain(Op op, DType dtype) {
  return (info(op).cost <= 3 || op == Op::Divide) && !is_complex(dtype);
}

[[gnu::noinline]] MapLoop find_loop(Op op, DType dtype) {
  const OpInfo& facts = info(op);
  if (facts.yields == Yields::Stated || facts.yields == Yields::Complex ||
      !is_accepted(facts.accepts, dtype) || op == Op::Threefry) {
    return nullptr;
  }
  const MapLoop loop = cpu_kernels::loops().map(op, dtype);
  known_loops[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)].store(
      loop, std::memory_order_relaxed);
  if (facts.yields == Yields::Same && is_plain(op, dtype))
    plain_loops[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)].store(
        loop, std::memory_order_relaxed);
  return loop;
}

[[gnu::noinline]] std::int64_t count_if_small_view(const TensorImpl& x) {
  if (x.traced.trace != 0 || !x.type.device.is_cpu() || !is_contiguous(x.type.shape, x.strides))
    return 0;
  std::int64_t count = 1;
  for (const Dim extent : x.type.shape) {
    if (extent.bits() > most_small_bytes) return 0;
    count *= extent.bits();
    if (count > most_small_bytes) return 0;
  }
  return count * static_cast<std::int64_t>(itemsize(x.type.dtype)) <= most_small_bytes ? count : 0;
}

/// It is 0 unless the tensor is concrete, small, contiguous, on the CPU and not weak.
std::int64_t count_if_small(const TensorImpl& x) {
  if (x.weak) return 0;
  return x.size_class != 0 ? x.small_count : count_if_small_view(x);
}

/// `like` has the shape of the result.
[[gnu::always_inline]] inline Tensor apply(Op op, const TensorImpl& like, std::int64_t count,
                                           const std::byte* a, const std::byte* b) {
  const DType dtype = like.type.dtype;
  MapLoop loop = known_loops[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)].load(
      std::memory_order_relaxed);
  if (loop == nullptr) [[unlikely]] {
    loop = find_loop(op, dtype);
    if (loop == nullptr) return {};
  }
  const OpInfo& facts = info(op);
  const DType result_dtype = facts.yields == Yields::Same   ? dtype
                             : facts.yields == Yields::Bool ? bool_
                                                            : real_dtype(dtype);
  TensorImpl* const impl =
      take_small_tensor(count * static_cast<std::int64_t>(itemsize(result_dtype)));
  Tensor result = TensorImpl::adopt(impl);
  impl->type.dtype = result_dtype;
  if (impl->small_count != count || impl->type.shape != like.type.shape) {
    impl->small_count = 0;
    impl->strides = like.size_class != 0 ? like.strides : dense_strides(like.type.shape);
    impl->type.shape = like.type.shape;
    impl->small_count = static_cast<std::uint16_t>(count);
  }
  const std::array operands = {a, b};
  if (is_plain(op, dtype)) {
    const VectorFloatMode mode;
    loop(operands.data(), impl->data, count);
  } else {
    const DefaultFloatMode mode;
    loop(operands.data(), impl->data, count);
  }
  return result;
}

[[gnu::always_inline]] inline bool may_take_short_way(DType dtype) {
  return dtype <= complex128 && !is_profiling() && thread_state.innermost == nullptr;
}

[[gnu::noinline]] Tensor apply_with_repeat(Op op, const TensorImpl& like, std::int64_t count,
                                           const std::byte* element, bool element_is_first) {
  alignas(Storage::alignment) std::byte repeated[most_small_bytes];
  cpu_kernels::repeat_item(element, static_cast<std::int64_t>(itemsize(like.type.dtype)), count,
                           repeated);
  return apply(op, like, count, element_is_first ? repeated : like.data,
               element_is_first ? like.data : repeated);
}

/// One of the operands is on the tape.
const GradientRecord& tape_of(const TensorImpl& x, const TensorImpl& y) {
  return *(x.record != nullptr ? x : y).record;
}

[[gnu::noinline]] Tensor map_any_small(Op op, const Tensor& a, const Tensor& b) {
  const TensorImpl& x = TensorImpl::of(a);
  const TensorImpl& y = TensorImpl::of(b);
  if (x.type.dtype != y.type.dtype || !may_take_short_way(x.type.dtype)) return {};
  const std::int64_t x_count = count_if_small(x);
  const std::int64_t y_count = count_if_small(y);
  if (x_count == 0 || y_count == 0) return {};
  Tensor result = x.type.shape == y.type.shape ? apply(op, x, x_count, x.data, y.data)
                  : x.type.shape.empty()       ? apply_with_repeat(op, y, y_count, x.data, true)
                  : y.type.shape.empty()       ? apply_with_repeat(op, x, x_count, y.data, false)
                                               : Tensor();
  if (!result.defined() || (x.record == nullptr && y.record == nullptr) || !is_recording())
    return result;
  return tape_of(x, y).record(op, NoAttributes{},
                              info(op).operands == 1 ? Refs<Tensor>(a) : Refs<Tensor>(a, b),
                              std::move(result));
}

/// For tensors of equal `small_count`.
bool have_one_shape(const Shape& a, const Shape& b) {
  return a.size() == b.size() && (a.size() <= 1 || a == b);
}

[[gnu::noinline]] void reshape_like(TensorImpl& impl, const TensorImpl& like) {
  impl.small_count = 0;
  impl.strides = like.strides;
  impl.type.shape = like.type.shape;
  impl.small_count = like.small_count;
}

}  // namespace

// The commonest case comes first, and in as few instructions as can be.
Tensor map_if_small(Op op, const Tensor& a, const Tensor& b) {
  const TensorImpl& x = TensorImpl::of(a);
  const TensorImpl& y = TensorImpl::of(b);
  const DType dtype = x.type.dtype;
  const bool are_alike = x.size_class != 0 && y.size_class != 0 && !x.weak && !y.weak &&
                         dtype == y.type.dtype && dtype < complex64 &&
                         x.small_count == y.small_count &&
                         have_one_shape(x.type.shape, y.type.shape);
  const MapLoop loop =
      are_alike ? plain_loops[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)].load(
                      std::memory_order_relaxed)
                : nullptr;
  ThreadState* state = &thread_state;
  // This keeps the compiler from looking the address up twice.
  asm("" : "+r"(state));
  const bool is_short = loop != nullptr && state->innermost == nullptr && !is_profiling();
  TensorImpl* const impl = is_short ? take_small_tensor(*state, x.size_class) : nullptr;
  Tensor result = impl == nullptr ? map_any_small(op, a, b) : TensorImpl::adopt(impl);
  if (impl == nullptr) [[unlikely]] {
    return result;
  }
  impl->type.dtype = dtype;
  if (impl->small_count != x.small_count || !have_one_shape(impl->type.shape, x.type.shape))
    reshape_like(*impl, x);
  {
    const std::array<const std::byte*, 2> operands = {x.data, y.data};
    const VectorFloatMode mode;
    loop(operands.data(), impl->data, x.small_count);
  }
  if ((x.record != nullptr || y.record != nullptr) && is_recording())
    tape_of(x, y).record_map(op, a, info(op).operands == 1 ? nullptr : &b, result);
  return result;
}

Tensor map_if_small(Op op, const Tensor& x, const Scalar& number, bool number_is_first) {
  const TensorImpl& impl = TensorImpl::of(x);
  const DType dtype = impl.type.dtype;
  if (!may_take_short_way(dtype) || !is_inexact(dtype) || number.kind() > kind(dtype) ||
      impl.record != nullptr) {
    return {};
  }
  const std::int64_t count = count_if_small(impl);
  if (count == 0) return {};
  std::complex<double> element = number.kind() == DTypeKind::Float ? number.inexact() : 0;
  if (dtype != float64 || number.kind() != DTypeKind::Float) store_scalar(number, dtype, &element);
  return apply_with_repeat(op, impl, count, reinterpret_cast<const std::byte*>(&element),
                           number_is_first);
}

}  // namespace tenfold
