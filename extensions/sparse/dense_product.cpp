#include <algorithm>

#include "extensions/sparse/ops.h"
#include "extensions/sparse/pattern.h"
#include "extensions/sparse/three_factors.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::sparse {
namespace {

constexpr int values_factor = 0;
constexpr int x_factor = 1;
constexpr int y_factor = 2;

ResultSpecs shape(const ShapeContext& context) {
  context.require_operands(5);
  const PatternSpec pattern = pattern_spec(context, 2, is_compressed(context));
  // The second operand is always dense.
  const Shape dense = context.operand_spec(1).shape;
  const Dim width = dense.empty() ? 0 : dense.back();
  return {{result_among(
      context, {Shape{pattern.entries}, {pattern.columns, width}, {pattern.rows, width}})}};
}

template <class T>
void add_multiple(T* __restrict to, const T* __restrict from, T factor, std::int64_t count) {
  for (std::int64_t k = 0; k < count; ++k) to[k] += times(factor, from[k]);
}

/// Several sums, so that one does not wait for the last.
template <class T>
T dot(const T* a, const T* b, std::int64_t count) {
  constexpr int lanes = 4;
  T sums[lanes] = {};
  std::int64_t k = 0;
  for (; k + lanes <= count; k += lanes) {
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += times(a[k + lane], b[k + lane]);
  }
  for (; k < count; ++k) sums[0] += times(a[k], b[k]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// One item of the batch. Threads take whole sums, so they cannot change a result.
template <class T, class I>
class Product {
 public:
  Product(const Pattern<I>& pattern, const std::array<T*, 3>& factors,
          const CpuKernelContext& context)
      : pattern_(pattern),
        context_(context),
        values_(factors[values_factor]),
        x_(factors[x_factor]),
        y_(factors[y_factor]),
        width_(context.operand(1).size(-1)) {}

  void write(int result) const {
    if (width_ == 0) return;
    if (result == values_factor) return write_values();
    if (result == y_factor && pattern_.is_compressed()) return write_rows();
    scatter(result == y_factor);
  }

 private:
  void write_values() const {
    context_.parallel_for(
        pattern_.items(), pattern_.grain(width_), [&](std::int64_t begin, std::int64_t end, int) {
          pattern_.for_each(
              begin, end, [*this](std::int64_t entry, std::int64_t row, std::int64_t column) {
                values_[entry] = width_ == 1 ? times(x_[column], y_[row])
                                             : dot(x_ + column * width_, y_ + row * width_, width_);
              });
        });
  }

  void write_rows() const {
    const I* const starts = pattern_.rows.data();
    const I* const columns = pattern_.columns.data();
    const auto run = [=, *this](std::int64_t begin, std::int64_t end, int) {
      if (width_ > 1) {
        return pattern_.for_each(
            begin, end, [*this](std::int64_t entry, std::int64_t row, std::int64_t column) {
              add_multiple(y_ + row * width_, x_ + column * width_, values_[entry], width_);
            });
      }
      for (std::int64_t row = begin; row < end; ++row) {
        T sum = {};
        for (std::int64_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
          sum += times(values_[entry], x_[columns[entry]]);
        }
        y_[row] = sum;
      }
    };
    context_.parallel_for(pattern_.row_count, pattern_.grain(width_), run);
  }

  /// Any entry may add to any row of the result, so threads take bands of its columns.
  void scatter(bool is_to_rows) const {
    T* const to = is_to_rows ? y_ : x_;
    const T* const from = is_to_rows ? x_ : y_;
    if (width_ == 1) {
      return pattern_.for_each(
          0, pattern_.items(),
          [=, *this](std::int64_t entry, std::int64_t row, std::int64_t column) {
            to[is_to_rows ? row : column] += times(values_[entry], from[is_to_rows ? column : row]);
          });
    }
    const std::int64_t band = std::max<std::int64_t>(
        {32, (1 << 15) / (1 + pattern_.entries()), width_ / context_.worker_count()});
    context_.parallel_for(width_, band, [&](std::int64_t begin, std::int64_t end, int) {
      pattern_.for_each(0, pattern_.items(),
                        [=, *this](std::int64_t entry, std::int64_t row, std::int64_t column) {
                          add_multiple(to + (is_to_rows ? row : column) * width_ + begin,
                                       from + (is_to_rows ? column : row) * width_ + begin,
                                       values_[entry], end - begin);
                        });
    });
  }

  const Pattern<I>& pattern_;
  const CpuKernelContext& context_;
  T* values_;
  T* x_;
  T* y_;
  std::int64_t width_;
};

template <class I>
void run_on_cpu(const CpuKernelContext& context) {
  const Pattern<I> pattern(context, 2, is_compressed(context));
  with_element(context.result(0).dtype(), [&]<class T>(T) {
    const Factors<T> factors(context);
    for (std::int64_t item = 0; item < factors.batch(); ++item) {
      Product<T, I>(pattern, factors.item(item), context).write(factors.result());
    }
  });
}

void run_on_gpu(const CudaKernelContext& context) {
  const Tensor rows = rows_on_gpu(context, 2);
  const Tensor columns = context.operand_tensor(3);
  const Tensor first = context.operand_tensor(0);
  const Tensor second = context.operand_tensor(1);
  const int result = result_factor(context);
  if (result == values_factor) {
    return context.set_result(0, sum(take(first, columns, 1) * take(second, rows, 1), -1));
  }
  const Tensor terms =
      expand_dims(first, -1) * take(second, result == y_factor ? columns : rows, 1);
  context.set_result(0, zeros(context.result(0).shape(), terms.dtype(), context.device())
                            .at({Slice{}, result == y_factor ? rows : columns})
                            .add(terms));
}

}  // namespace

const Extension& ops::dense_product() {
  static const Extension op = with_rules({
      .name = "tenfold.sparse.dense_product",
      .shape = shape,
      .cpu =
          [](const CpuKernelContext& context) {
            (context.operand(2).dtype() == int32 ? run_on_cpu<std::int32_t>
                                                 : run_on_cpu<std::int64_t>)(context);
          },
      .cuda = run_on_gpu,
  });
  return op;
}

}  // namespace tenfold::sparse
