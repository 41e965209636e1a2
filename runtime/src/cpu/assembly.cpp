#include "runtime/src/cpu/assembly.h"

#include <complex>
#include <cstring>

#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/cpu/copy.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

void convert(const void* source, DType from, std::byte* result, DType to, std::int64_t count) {
  const auto* const operand = static_cast<const std::byte*>(source);
  loops().convert(from, to)(&operand, result, count);
}

}  // namespace

void full(const Scalar& value, const ArrayRef& result) {
  if (kind(result.dtype) == DTypeKind::Registered) {
    std::memset(result.data, 0, static_cast<std::size_t>(count_of(result) * item_bytes(result)));
    return;
  }
  alignas(std::complex<double>) std::byte element[sizeof(std::complex<double>)];
  store_scalar(value, result.dtype, element);
  fill(element, result);
}

void iota(int axis, const ArrayRef& result) {
  constexpr std::int64_t block = 512;
  const std::int64_t item = item_bytes(result);
  const std::int64_t extent = result.extent(axis);
  std::int64_t inner = 1;
  for (int later = axis + 1; later < result.rank(); ++later) inner *= result.extent(later);
  const std::int64_t outer = count_of(result) / (extent * inner);
  parallel_for(extent, std::max(block, grain_for(2 * item * inner * outer)),
               [&](std::int64_t begin, std::int64_t end) {
                 std::int64_t indexes[block];
                 alignas(std::int64_t) std::byte values[sizeof(indexes)];
                 for (; begin < end; begin += block) {
                   const std::int64_t count = std::min(block, end - begin);
                   for (std::int64_t i = 0; i < count; ++i) indexes[i] = begin + i;
                   convert(indexes, int64, values, result.dtype, count);
                   copy_nest({{inner, {0, item}},
                              {count, {item, inner * item}},
                              {outer, {0, extent * inner * item}}},
                             item, values, result.data + begin * inner * item);
                 }
               });
}

void pad(const PadAttributes& widths, const ArrayRef& operand, const ArrayRef& value,
         const ArrayRef& result) {
  if (is_empty(operand)) {
    fill(value.data, result);
    return;
  }
  const bool has_gaps = std::ranges::any_of(widths.interior, [](auto gap) { return gap != 0; });
  if (has_gaps) fill(value.data, result);
  // The part of the result that is left shrinks to the operand's place, one axis at a time.
  const std::int64_t item = item_bytes(result);
  LoopNest rest = copy_loops(result, result);
  for (Loop& loop : rest) loop.strides[copy_source] = 0;
  std::byte* corner = result.data;
  for (int axis = 0; axis < result.rank(); ++axis) {
    Loop& loop = rest[result.rank() - 1 - axis];
    const std::int64_t stride = loop.strides[copy_destination];
    const std::int64_t low = widths.low[axis].value();
    if (!has_gaps) {
      loop.extent = low;
      copy_nest(rest, item, value.data, corner);
      loop.extent = widths.high[axis].value();
      copy_nest(rest, item, value.data, corner + (low + operand.extent(axis)) * stride);
    }
    corner += low * stride;
    loop.extent = operand.extent(axis);
    loop.strides[copy_destination] = loop.extent > 1 ? stride * (widths.interior[axis] + 1) : 0;
  }
  for (int axis = 0; axis < result.rank(); ++axis) {
    rest[result.rank() - 1 - axis].strides[copy_source] = byte_stride(operand, axis);
  }
  copy_nest(rest, item, operand.data, corner);
}

void concat(int axis, const Refs<ArrayRef>& operands, const ArrayRef& result) {
  std::byte* corner = result.data;
  for (const ArrayRef& operand : operands) {
    copy(operand, {corner, result.dtype, operand.shape, result.strides});
    corner += operand.extent(axis) * byte_stride(result, axis);
  }
}

}  // namespace tenfold::cpu_kernels
