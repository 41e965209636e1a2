#include <algorithm>
#include <numeric>
#include <utility>

#include "extensions/errors.h"
#include "extensions/sparse/ops.h"
#include "extensions/sparse/pattern.h"

// The ops that turn one format into the other.

namespace tenfold::sparse {
namespace {

template <class I>
void write_rows(const CpuKernelContext& context) {
  const Pattern<I> pattern(context, 0, is_compressed(context));
  if (pattern.is_compressed() && !std::in_range<I>(pattern.row_count)) {
    extensions::fail<IndexError>("sparse: {} rows are too many for int32 indexes",
                                 pattern.row_count);
  }
  I* const rows = context.result<I>(0).data();
  pattern.for_each(0, pattern.items(), [&](std::int64_t entry, std::int64_t row, std::int64_t) {
    rows[entry] = static_cast<I>(row);
  });
}

/// A counting sort, which is stable.
template <class I>
void write_order(const CpuKernelContext& context) {
  const Pattern<I> pattern(context, 0, false);
  const std::span<std::int64_t> order = context.result<std::int64_t>(0).span();
  const std::span<std::int64_t> starts = context.result<std::int64_t>(1).span();
  std::ranges::fill(starts, 0);
  for (const I row : pattern.rows) ++starts[row];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::int64_t entry = pattern.entries(); entry-- > 0;)
    order[--starts[pattern.rows[entry]]] = entry;
}

bool is_narrow(const CpuKernelContext& context) { return context.operand(0).dtype() == int32; }

}  // namespace

const Extension& ops::entry_rows() {
  static const Extension op({
      .name = "tenfold.sparse.entry_rows",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(3);
        const PatternSpec pattern = pattern_spec(context, 0, is_compressed(context));
        return {{{pattern.index, {pattern.entries}}}};
      },
      .cpu =
          [](const CpuKernelContext& context) {
            (is_narrow(context) ? write_rows<std::int32_t> : write_rows<std::int64_t>)(context);
          },
      .cuda =
          [](const CudaKernelContext& context) { context.set_result(0, rows_on_gpu(context, 0)); },
      .batch = refuse_batch_of_patterns,
  });
  return op;
}

const Extension& ops::sort_by_row() {
  static const Extension op({
      .name = "tenfold.sparse.sort_by_row",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(3);
        const PatternSpec pattern = pattern_spec(context, 0, false);
        return {{{int64, {pattern.entries}}, {int64, {pattern.rows + 1}}}};
      },
      .cpu =
          [](const CpuKernelContext& context) {
            (is_narrow(context) ? write_order<std::int32_t> : write_order<std::int64_t>)(context);
          },
      .batch = refuse_batch_of_patterns,
  });
  return op;
}

std::vector<Extension> ops::all() {
  return {entry_rows(),      sort_by_row(),   product_starts(),
          product_columns(), dense_product(), sparse_product()};
}

}  // namespace tenfold::sparse
