#include "extensions/tropical/winners.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "extensions/errors.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::tropical {
namespace {

using Size = std::int64_t;

/// The columns that one task takes, whose leaders stay in the nearest cache.
constexpr Size band = 256;
/// The sums that a GPU holds at once, unless one row has more.
constexpr Size most_sums = 1 << 24;

ResultSpecs shape(const ShapeContext& context) {
  context.require_operands(2);
  const auto [dtype, a] = context.operand_spec(0);
  const auto [other, b] = context.operand_spec(1);
  if ((dtype != float32 && dtype != float64) || other != dtype || a.size() != 3 || b.size() != 3) {
    extensions::fail<ArgumentError>("{}: takes two batches of matrices of one float dtype",
                                    context.op().name());
  }
  context.require_equal(a[0], b[0], "the batches");
  context.require_equal(a[2], b[1], "the extents that are summed");
  context.require_at_most(1, a[2], "1 and the extent that is summed");
  return {{{int64, {a[0], a[1], b[2]}}}};
}

/// Positions are kept as `Place`, a float, so that one comparison chooses both in the same lanes.
template <class T, class Place>
void find_in_band(const T* a, const T* b, Size depth, Size pitch, Size width, Size* found) {
  T best[band];
  Place places[band];
  std::fill_n(best, width, -std::numeric_limits<T>::infinity());
  std::fill_n(places, width, 0);
  for (Size k = 0; k < depth; ++k) {
    const T first = a[k];
    const T* const row = b + k * pitch;
    const auto place = static_cast<Place>(k);
    for (Size j = 0; j < width; ++j) {
      const T sum = first + row[j];
      // A NaN takes the lead, and keeps it.
      const bool leads = (!(sum <= best[j]) & !std::isnan(best[j])) != 0;
      places[j] = leads ? place : places[j];
      best[j] = leads ? sum : best[j];
    }
  }
  std::transform(places, places + width, found,
                 [](Place place) { return static_cast<Size>(place); });
}

template <class T>
void find_on_cpu(const CpuKernelContext& context) {
  const T* const a = context.operand<T>(0).data();
  const T* const b = context.operand<T>(1).data();
  const ArrayView<Size> result = context.result<Size>(0);
  if (result.size() == 0) return;
  const Size m = result.size(1);
  const Size n = result.size(2);
  const Size depth = context.operand(0).size(2);
  const Size bands = (n + band - 1) / band;
  const auto find = depth <= Size{1} << std::numeric_limits<T>::digits ? find_in_band<T, T>
                                                                       : find_in_band<T, double>;
  const auto run = [&](Size begin, Size end, int /*worker*/) {
    for (Size task = begin; task < end; ++task) {
      const Size batch = task / (bands * m);
      const Size column = task / m % bands * band;
      const Size row = batch * m + task % m;
      find(a + row * depth, b + batch * depth * n + column, depth, n, std::min(band, n - column),
           result.data() + row * n + column);
    }
  };
  context.parallel_for(result.size(0) * bands * m, 1 + (1 << 14) / (depth * std::min(n, band)),
                       run);
}

void find_on_gpu(const CudaKernelContext& context) {
  if (context.result(0).size() == 0) return;
  const Tensor a = expand_dims(context.operand_tensor(0), 3);
  const Tensor b = expand_dims(context.operand_tensor(1), 1);
  const Size rows = std::max<Size>(most_sums / b.size(), 1);
  std::vector<Tensor> parts;
  for (Size row = 0; row < a.size(1); row += rows)
    parts.push_back(argmax(a[{Slice{}, Slice{row, row + rows}}] + b, 2));
  context.set_result(0, concat(parts, 1));
}

std::vector<Tensor> batch(const BatchContext& context) {
  std::vector<Tensor> operands = context.batched_operands();
  for (Tensor& x : operands)
    x = reshape(x, {x.shape()[0] * x.shape()[1], x.shape()[2], x.shape()[3]});
  Shape whole = context.result_spec(0).shape;
  whole.insert(whole.begin(), context.batch_size());
  return {reshape(context.op()(operands)[0], whole)};
}

}  // namespace

const Extension& winners() {
  static const Extension op({
      .name = "tenfold.tropical.winners",
      .shape = shape,
      .cpu =
          [](const CpuKernelContext& context) {
            (context.operand(0).dtype() == float32 ? find_on_cpu<float>
                                                   : find_on_cpu<double>)(context);
          },
      .cuda = find_on_gpu,
      .contiguous = true,
      .can_fail = false,
      .batch = batch,
  });
  return op;
}

}  // namespace tenfold::tropical
