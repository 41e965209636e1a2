#include "extensions/linalg/cpu/batch.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "extensions/errors.h"
#include "tenfold/lapack.h"

namespace tenfold::linalg::cpu {
namespace {

constexpr Size line = Scratch::alignment;
/// Each array that a kernel takes is rounded up to a line.
constexpr Size most_arrays = 16;
/// A range of the batch has about this many multiplications, which take some microseconds.
constexpr Size least_work = 1 << 13;

/// Where the items of a batch lie.
class Batch {
 public:
  explicit Batch(const CpuKernelContext& context)
      : context_(context),
        shape_(context.operand(0).shape()),
        rank_(shape_.size() - 2),
        operand_count_(static_cast<std::size_t>(context.operand_count())),
        result_count_(static_cast<std::size_t>(context.result_count())) {
    for (std::size_t axis = 0; axis < rank_; ++axis) count_ *= shape_[axis].value();
    if (count_ == 0) return;
    for (std::size_t i = 0; i < operand_count_; ++i) {
      const ArrayView<const void> x = context.operand(static_cast<int>(i));
      const bool is_vector = x.shape().size() == rank_ + 1;
      operands_[i] = {
          {static_cast<const std::byte*>(x.data()), x.shape()[rank_].value(),
           is_vector ? 1 : x.shape().back().value(), x.strides()[rank_], x.strides().back()},
          &x.strides(),
          static_cast<Size>(itemsize(x.dtype()))};
    }
    for (std::size_t i = 0; i < result_count_; ++i) {
      const ArrayView<void> x = context.result(static_cast<int>(i));
      results_[i] = {static_cast<std::byte*>(x.data()),
                     x.size() / count_ * static_cast<Size>(itemsize(x.dtype()))};
    }
  }

  Size count() const { return count_; }

  Size work_of_one() const {
    const Matrix<const std::byte>& a = operands_[0].first;
    const Matrix<const std::byte>& b = operands_[operand_count_ - 1].first;
    const Size side = std::min(std::min(a.rows, a.columns), least_work);
    return 64 + std::min(b.rows * b.columns, least_work) * side;
  }

  Problem problem(Size position, Scratch scratch) const {
    Problem item = {{}, {}, scratch};
    for (std::size_t i = 0; i < result_count_; ++i) {
      item.results[i] = results_[i].data + position * results_[i].bytes;
    }
    for (std::size_t i = 0; i < operand_count_; ++i) item.operands[i] = operands_[i].first;
    for (std::size_t axis = rank_; axis-- > 0;) {
      const Size extent = shape_[axis].value();
      for (std::size_t i = 0; i < operand_count_; ++i) {
        const Source& source = operands_[i];
        item.operands[i].data += position % extent * (*source.strides)[axis] * source.item_bytes;
      }
      position /= extent;
    }
    return item;
  }

  /// Gives NaN, and the identity for a permutation and its sign.
  void mark_failed(const Problem& item) const {
    for (std::size_t i = 0; i < result_count_; ++i) {
      const ArrayView<void> x = context_.result(static_cast<int>(i));
      const Size bytes = results_[i].bytes;
      if (x.dtype() == int64) {
        Size* const indexes = item.result<Size>(i);
        std::iota(indexes, indexes + bytes / 8, x.shape().size() == rank_ ? 1 : 0);
      } else if (real_dtype(x.dtype()) == float32) {
        std::fill_n(item.result<float>(i), bytes / 4, std::numeric_limits<float>::quiet_NaN());
      } else {
        std::fill_n(item.result<double>(i), bytes / 8, std::numeric_limits<double>::quiet_NaN());
      }
    }
  }

 private:
  struct Source {
    Matrix<const std::byte> first;
    const Strides* strides;
    Size item_bytes;
  };
  struct Destination {
    std::byte* data;
    Size bytes;
  };

  const CpuKernelContext& context_;
  const Shape& shape_;
  std::size_t rank_;
  std::size_t operand_count_;
  std::size_t result_count_;
  Size count_ = 1;
  std::array<Source, 4> operands_ = {};
  std::array<Destination, 3> results_ = {};
};

void check_fits_lapack(const CpuKernelContext& context, std::size_t scratch_bytes) {
  const ArrayView<const void> a = context.operand(0);
  const ArrayView<const void> b = context.operand(context.operand_count() - 1);
  constexpr Size most = std::numeric_limits<int>::max();
  if (scratch_bytes / itemsize(a.dtype()) <= most && b.size(-2) * b.size(-1) <= most) return;
  extensions::fail<UnsupportedError>(
      "{}: a {} × {} matrix is too large for LAPACK, whose sizes have 32 bits",
      ops::caller(context), b.size(-2), b.size(-1));
}

}  // namespace

Dim workspace_bytes(const ShapeContext& context, const TensorSpec& a, Dim elements) {
  if (context.device().is_cuda()) return 0;
  const Dim one = (elements * itemsize(a.dtype) / line + most_arrays) * line;
  if (a.shape.size() == 2) return one;
  const Dim count = element_count(Shape(a.shape.begin(), a.shape.end() - 2));
  return one * minimum(count, context.worker_count());
}

void run_batch(const CpuKernelContext& context, const void* body,
               Outcome (*call)(const void* body, Problem& problem)) {
  const Batch batch(context);
  const Size count = batch.count();
  if (count == 0) return;
  const Size workers = std::min<Size>(count, context.worker_count());
  const std::span<std::byte> workspace = context.workspace();
  const std::size_t share = workspace.size() / static_cast<std::size_t>(workers);
  check_fits_lapack(context, share);

  const auto run = [&](Size begin, Size end, int worker) {
    const Scratch scratch(workspace.subspan(static_cast<std::size_t>(worker) * share, share));
    for (Size position = begin; position < end; ++position) {
      Problem problem = batch.problem(position, scratch);
      const Outcome outcome = call(body, problem);
      if (outcome == Outcome::Done) continue;
      if (!context.attribute("nan_on_failure", false)) {
        ops::throw_failure(context, outcome, position);
      }
      batch.mark_failed(problem);
    }
  };
  const Size grain = 1 + least_work / batch.work_of_one();
  if (workers == 1 || count <= grain) return run(0, count, 0);
  const Size allowed = lapack::concurrent_calls();
  if (workers <= allowed) return context.parallel_for(count, grain, run);
  context.parallel_for(allowed, 1, [&](Size begin, Size end, int worker) {
    run(count * begin / allowed, count * end / allowed, worker);
  });
}

}  // namespace tenfold::linalg::cpu
