#pragma once

#include <cstdint>
#include <span>

#include "tenfold/extension.h"

// How shape rules and kernels read a pattern, whose first operand is `first`.

namespace tenfold::sparse {

struct PatternSpec {
  Dim rows, columns, entries;
  DType index;
};

PatternSpec pattern_spec(const ShapeContext& context, int first, bool is_compressed);

/// The attribute "compressed".
bool is_compressed(const ExtensionContext& context);

/// A pattern in the CPU's memory, whose indexes have been checked.
template <class I>
class Pattern {
 public:
  Pattern(const BufferContext& context, int first, bool is_compressed);

  bool is_compressed() const { return is_compressed_; }
  std::int64_t entries() const { return std::ssize(columns); }

  /// Calls `visit(entry, row, column)` for each entry of these rows, or in COO for these entries.
  template <class Visit>
  void for_each(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t last = is_compressed_ ? rows[i + 1] : i + 1;
      for (std::int64_t entry = is_compressed_ ? rows[i] : i; entry < last; ++entry) {
        visit(entry, is_compressed_ ? i : std::int64_t{rows[i]}, std::int64_t{columns[entry]});
      }
    }
  }
  /// The end of the range that covers them all.
  std::int64_t items() const { return is_compressed_ ? row_count : entries(); }
  /// How many items are worth a thread, if each entry takes this many products.
  std::int64_t grain(std::int64_t products) const {
    return 1 + (1 << 15) / (1 + products * entries() / (1 + items()));
  }

  std::int64_t row_count, column_count;
  std::span<const I> rows, columns;

 private:
  Tensor held_rows_, held_columns_;
  bool is_compressed_;
};

/// The row of each entry of a pattern on a GPU. It waits for the GPU to check the indexes.
Tensor rows_on_gpu(const CudaKernelContext& context, int first);

/// The batch rule of an op whose operands are all patterns.
std::vector<Tensor> refuse_batch_of_patterns(const BatchContext& context);

}  // namespace tenfold::sparse
