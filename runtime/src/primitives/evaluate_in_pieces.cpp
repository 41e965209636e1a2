#include "runtime/src/primitives/evaluate_in_pieces.h"

#include <algorithm>
#include <cstdint>

#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold {
namespace {

/// Long enough to hide the cost of calling an op, and short enough for a few values to fit in L2.
constexpr std::int64_t piece_length = 8192;

Tensor piece_of(const Tensor& x, std::int64_t start, std::int64_t length) {
  return x.size() == 1 ? make_view(x, {}, {0, {}}) : make_view(x, {length}, {start, {1}});
}

}  // namespace

bool gains_from_pieces(const Refs<Tensor>& operands, const TensorType& result) {
  if (active_interpreter() != nullptr || !result.device.is_cpu() || !is_static(result.shape)) {
    return false;
  }
  const std::int64_t count = element_count(result.shape).value();
  if (count < 2 * piece_length) return false;
  for (const Tensor& x : operands) {
    if (x.is_traced() || is_taped(x)) return false;
    if (x.size() != 1 && (x.size() != count || !x.is_contiguous())) return false;
  }
  return true;
}

Tensor evaluate_in_pieces(const Refs<Tensor>& operands, const TensorType& result,
                          const std::function<Tensor(const Refs<Tensor>&)>& function) {
  Tensor whole = allocate_tensor(result);
  const std::int64_t count = whole.size();
  const std::int64_t pieces = (count + piece_length - 1) / piece_length;
  parallel_for(pieces, 2, [&](std::int64_t begin, std::int64_t end) {
    Tensors cut(operands.size());
    for (std::int64_t piece = begin; piece < end; ++piece) {
      const std::int64_t start = piece * piece_length;
      const std::int64_t length = std::min(piece_length, count - start);
      for (std::size_t i = 0; i < cut.size(); ++i) cut[i] = piece_of(operands[i], start, length);
      const Tensor value = function(cut);
      const Tensor place = make_view(whole, {length}, {start, {1}});
      cpu_kernels::copy(array_of(value, "copy"), array_of(place, "copy"));
    }
  });
  return whole;
}

}  // namespace tenfold
