#include <algorithm>
#include <numeric>

#include "extensions/errors.h"
#include "extensions/sparse/ops.h"
#include "extensions/sparse/pattern.h"
#include "extensions/sparse/three_factors.h"

// Products of two sparse matrices, a row at a time, with a table that has a place for each column
// (Gustavson, "Two fast algorithms for sparse matrices", 1978).

namespace tenfold::sparse {
namespace {

using extensions::fail;
using Csr = Pattern<std::int64_t>;

PatternSpec csr_spec(const ShapeContext& context, int first) {
  const PatternSpec pattern = pattern_spec(context, first, true);
  if (pattern.index != int64)
    fail<DTypeError>("{}: its indexes must be int64", context.op().name());
  return pattern;
}

struct OperandSpecs {
  OperandSpecs(const ShapeContext& context, int first)
      : a(csr_spec(context, first)),
        b(csr_spec(context, first + 3)),
        table_bytes(context.worker_count() * b.columns * sizeof(std::int64_t)) {
    context.require_equal(a.columns, b.rows, "the columns of one matrix and the rows of the other");
  }

  PatternSpec a, b;
  Dim table_bytes;
};

class Rows {
 public:
  Rows(const CpuKernelContext& context, int first)
      : a(context, first, true),
        b(context, first + 3, true),
        context_(context),
        is_ready_(context.worker_count()) {}

  /// Calls `body(row, table)` for each row. A table starts as -1 everywhere, and passes from one
  /// row to another.
  template <class Body>
  void for_each(bool is_parallel, const Body& body) {
    const auto run = [&](std::int64_t begin, std::int64_t end, int worker) {
      std::int64_t* const table =
          context_.workspace<std::int64_t>().data() + worker * b.column_count;
      if (std::exchange(is_ready_[worker], 1) == 0) std::fill_n(table, b.column_count, -1);
      for (std::int64_t row = begin; row < end; ++row) body(row, table);
    };
    if (!is_parallel) return run(0, a.row_count, 0);
    context_.parallel_for(a.row_count, a.grain(1 + 4 * b.entries() / (1 + b.row_count)), run);
  }

  /// Calls `visit(entry of a, entry of b, column)` for each term of a row.
  template <class Visit>
  void for_each_term(std::int64_t row, const Visit& visit) const {
    const std::int64_t* const columns = b.columns.data();
    for (std::int64_t left = a.rows[row], last = a.rows[row + 1]; left < last; ++left) {
      const std::int64_t inner = a.columns[left];
      for (std::int64_t right = b.rows[inner], end = b.rows[inner + 1]; right < end; ++right) {
        visit(left, right, columns[right]);
      }
    }
  }

  Csr a, b;

 private:
  const CpuKernelContext& context_;
  std::vector<char> is_ready_;
};

[[noreturn]] void refuse_places() {
  fail<IndexError>("sparse: these are not the places of the product");
}

void write_starts(const CpuKernelContext& context) {
  const std::span<std::int64_t> starts = context.result<std::int64_t>(0).span();
  Rows rows(context, 0);
  rows.for_each(true, [&](std::int64_t row, std::int64_t* seen_in) {
    std::int64_t count = 0;
    rows.for_each_term(row, [&](std::int64_t, std::int64_t, std::int64_t column) {
      count += std::exchange(seen_in[column], row) != row ? 1 : 0;
    });
    starts[row + 1] = count;
  });
  starts[0] = 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

void write_columns(const CpuKernelContext& context) {
  const std::int64_t* const starts = context.operand<std::int64_t>(6).data();
  const std::span<std::int64_t> columns = context.result<std::int64_t>(0).span();
  Rows rows(context, 0);
  const std::int64_t* const last = starts + rows.a.row_count;
  if (*starts != 0 || *last != std::ssize(columns) || !std::is_sorted(starts, last + 1))
    refuse_places();
  rows.for_each(true, [&](std::int64_t row, std::int64_t* seen_in) {
    std::int64_t* next = columns.data() + starts[row];
    std::int64_t* const end = columns.data() + starts[row + 1];
    rows.for_each_term(row, [&](std::int64_t, std::int64_t, std::int64_t column) {
      if (std::exchange(seen_in[column], row) == row) return;
      if (next == end) refuse_places();
      *next++ = column;
    });
    if (next != end) refuse_places();
    std::sort(columns.data() + starts[row], end);
  });
}

template <int result, class T>
void write_factor(Rows& rows, const Csr& c, const std::array<T*, 3>& factors) {
  // Any row may add to any entry of b.
  rows.for_each(result != 1, [&](std::int64_t row, std::int64_t* entry_in) {
    const std::int64_t begin = c.rows[row], end = c.rows[row + 1];
    for (std::int64_t entry = begin; entry < end; ++entry) entry_in[c.columns[entry]] = entry;
    rows.for_each_term(row, [=](std::int64_t left, std::int64_t right, std::int64_t column) {
      const std::int64_t entries[] = {left, right, entry_in[column]};
      if (entries[2] < begin || entries[2] >= end) refuse_places();
      constexpr int first = result == 0 ? 1 : 0, second = result == 2 ? 1 : 2;
      factors[result][entries[result]] +=
          times(factors[first][entries[first]], factors[second][entries[second]]);
    });
  });
}

void write_values(const CpuKernelContext& context) {
  Rows rows(context, 2);
  const Csr c(context, 8, true);
  with_element(context.result(0).dtype(), [&]<class T>(T) {
    const Factors<T> factors(context);
    constexpr std::array writers = {write_factor<0, T>, write_factor<1, T>, write_factor<2, T>};
    for (std::int64_t item = 0; item < factors.batch(); ++item)
      writers[factors.result()](rows, c, factors.item(item));
  });
}

}  // namespace

const Extension& ops::product_starts() {
  static const Extension op({
      .name = "tenfold.sparse.product_starts",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(6);
        const OperandSpecs specs(context, 0);
        return {{{int64, {specs.a.rows + 1}}}, specs.table_bytes};
      },
      .cpu = write_starts,
      .batch = refuse_batch_of_patterns,
  });
  return op;
}

const Extension& ops::product_columns() {
  static const Extension op({
      .name = "tenfold.sparse.product_columns",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(8);
        const OperandSpecs specs(context, 0);
        const Shape starts = context.operand_spec(6).shape, like = context.operand_spec(7).shape;
        if (starts.size() != 1 || like.size() != 2) refuse_places();
        context.require_equal(starts[0], specs.a.rows + 1,
                              "the numbers of starts, and of rows plus 1");
        return {{{int64, {like[0]}}}, specs.table_bytes};
      },
      .cpu = write_columns,
      .contiguous = true,
      .batch = refuse_batch_of_patterns,
  });
  return op;
}

const Extension& ops::sparse_product() {
  static const Extension op = with_rules({
      .name = "tenfold.sparse.sparse_product",
      .shape = [](const ShapeContext& context) -> ResultSpecs {
        context.require_operands(11);
        const OperandSpecs specs(context, 2);
        const PatternSpec c = csr_spec(context, 8);
        context.require_equal(c.rows, specs.a.rows, "the rows of the product");
        context.require_equal(c.columns, specs.b.columns, "the columns of the product");
        return {{result_among(context, {Shape{specs.a.entries}, {specs.b.entries}, {c.entries}})},
                specs.table_bytes};
      },
      .cpu = write_values,
  });
  return op;
}

}  // namespace tenfold::sparse
