#include "extensions/sparse/pattern.h"

#include <algorithm>
#include <bit>

#include "extensions/errors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::sparse {
namespace {

using extensions::fail;

template <class I>
void check_range(std::span<const I> indexes, std::int64_t extent, const char* what) {
  // The sign bit is set if an index is below 0 or above the last. This form is vectorised.
  using Bits = std::make_unsigned_t<I>;
  const auto last =
      static_cast<Bits>(std::min<std::int64_t>(extent - 1, std::numeric_limits<I>::max()));
  Bits seen = 0;
  for (const I index : indexes)
    seen |= static_cast<Bits>(index) | (last - static_cast<Bits>(index));
  if (static_cast<I>(seen) >= 0) return;
  const auto stray =
      std::ranges::find_if(indexes, [&](I index) { return index < 0 || index >= extent; });
  fail<IndexError>("sparse: entry {} is in {} {}, but the matrix has {} {}s",
                   stray - indexes.begin(), what, *stray, extent, what);
}

template <class I>
void check_indexes(std::span<const I> rows, std::span<const I> columns, const Shape& frame,
                   bool is_compressed) {
  check_range(columns, frame[1].value(), "column");
  if (!is_compressed) return check_range(rows, frame[0].value(), "row");
  if (rows.front() != 0 || rows.back() != std::ssize(columns)) {
    fail<IndexError>(
        "sparse: the starts of the rows go from {} to {}, but must go from 0 to the "
        "number of values, {}",
        rows.front(), rows.back(), columns.size());
  }
  if (const auto next = std::ranges::is_sorted_until(rows); next != rows.end()) {
    fail<IndexError>("sparse: row {} starts at {}, but ends at {}", next - rows.begin() - 1,
                     next[-1], *next);
  }
}

/// An operand that is not contiguous is copied to `held`.
template <class I>
std::span<const I> elements_of(const BufferContext& context, int position, Tensor& held) {
  if (const auto view = context.operand<I>(position); view.is_contiguous()) return view.span();
  held = contiguous(context.operand_tensor(position));
  return held.span<I>();
}

/// For each entry, the last row that starts at or before it.
Tensor search_rows(const Tensor& starts, std::int64_t entries) {
  const std::int64_t count = starts.size() - 1;
  const Tensor entry = iota({entries}, 0, int64, starts.device());
  Tensor row = zeros_like(entry);
  for (auto step = std::bit_floor<std::uint64_t>(count); step > 0; step /= 2) {
    const Tensor further = minimum(row + step, count);
    row = where(take(starts, further) <= entry, further, row);
  }
  return astype(row, starts.dtype());
}

}  // namespace

bool is_compressed(const ExtensionContext& context) {
  return context.attribute<bool>("compressed");
}

PatternSpec pattern_spec(const ShapeContext& context, int first, bool is_compressed) {
  const auto [index, rows] = context.operand_spec(first);
  const auto [other_index, columns] = context.operand_spec(first + 1);
  const Shape frame = context.operand_spec(first + 2).shape;
  if ((index != int32 && index != int64) || other_index != index || rows.size() != 1 ||
      columns.size() != 1 || frame.size() != 3) {
    fail<ArgumentError>("sparse: this matrix is not as coo or csr made it");
  }
  context.require_equal(rows[0], is_compressed ? frame[0] + 1 : columns[0],
                        is_compressed ? "the numbers of starts of rows, and of rows plus 1"
                                      : "the numbers of row and column indexes");
  return {frame[0], frame[1], columns[0], index};
}

template <class I>
Pattern<I>::Pattern(const BufferContext& context, int first, bool is_compressed)
    : row_count(context.operand(first + 2).size(0)),
      column_count(context.operand(first + 2).size(1)),
      is_compressed_(is_compressed) {
  rows = elements_of<I>(context, first, held_rows_);
  columns = elements_of<I>(context, first + 1, held_columns_);
  check_indexes(rows, columns, context.operand(first + 2).shape(), is_compressed);
}

template class Pattern<std::int32_t>;
template class Pattern<std::int64_t>;

Tensor rows_on_gpu(const CudaKernelContext& context, int first) {
  const Tensor rows = context.operand_tensor(first);
  const Tensor columns = context.operand_tensor(first + 1);
  const Shape& frame = context.operand(first + 2).shape();
  const bool compressed = is_compressed(context);
  const auto are_below = [](const Tensor& indexes, Dim extent) {
    return all(logical_and(indexes >= 0, less(indexes, extent)));
  };
  const Tensor has_rows = compressed ? equal(rows[0], 0) & equal(rows[-1], columns.size()) &
                                           all(rows[Slice{1}] >= rows[Slice{0, -1}])
                                     : are_below(rows, frame[0]);
  if (!(has_rows & are_below(columns, frame[1])).item<bool>()) {
    const auto fetched = [](const Tensor& x) { return astype(x, int64).to_vector<std::int64_t>(); };
    check_indexes<std::int64_t>(fetched(rows), fetched(columns), frame, compressed);
  }
  return compressed ? search_rows(rows, columns.size()) : rows;
}

std::vector<Tensor> refuse_batch_of_patterns(const BatchContext& /*context*/) {
  fail<UnsupportedError>(
      "sparse: vmap cannot map the indexes of a matrix; map its values, and "
      "call with_values");
}

}  // namespace tenfold::sparse
