#include "runtime/src/cpu/contraction/library/run_blas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runtime/src/cpu/contraction/blas.h"
#include "runtime/src/cpu/contraction/library/without_blas.h"
#include "runtime/src/cpu/contraction/matrix_product.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/settings.h"

namespace tenfold::cpu_kernels {
namespace {

/// The least work that pays for a second thread.
constexpr double task_nanoseconds = 8e3;

struct Tile {
  std::int64_t m;
  std::int64_t n;
};

std::int64_t side_of(std::int64_t extent, std::int64_t pieces) {
  constexpr std::int64_t multiple = 8;
  return std::min(extent, ceil_divide(ceil_divide(extent, pieces), multiple) * multiple);
}

std::int64_t whole_tasks(double nanoseconds) {
  return static_cast<std::int64_t>(std::clamp(nanoseconds / task_nanoseconds, 1.0, 1e9));
}

/// Each call copies its operands, so there are only as many tiles as keep the threads even.
Tile blas_tile(const MatrixProduct& product, std::int64_t products, double nanoseconds) {
  Tile best = {product.m, product.n};
  if (whole_tasks(nanoseconds) == 1) return best;
  const std::int64_t threads = std::min(num_threads(), blas::concurrent_calls());
  if (products >= 8 * threads) return best;
  const std::int64_t pieces =
      std::min(threads / std::gcd(products, threads), whole_tasks(nanoseconds));
  const auto cost = [](Tile tile) { return (tile.m + 32) * (tile.n + 32); };
  for (std::int64_t rows = pieces; rows >= 1; --rows) {
    const Tile tile = {side_of(product.m, rows), side_of(product.n, pieces / rows)};
    if (cost(tile) < cost(best)) best = tile;
  }
  return best;
}

/// Returns about half of `product`, and leaves in it what must be computed after that. A cut of k
/// is cheapest, since a BLAS goes through k in blocks as it is.
MatrixProduct cut_off_half(MatrixProduct& product) {
  const auto half = [](std::int64_t extent) { return ceil_divide(extent, 512) * 256; };
  std::array<Span, 3> first = {{{0, product.m}, {0, product.n}, {0, product.k}}};
  std::array<Span, 3> rest = first;
  const bool cuts_k = product.k > 256 && 4 * product.k >= std::max(product.m, product.n);
  const int side = cuts_k ? 2 : static_cast<int>(product.n > product.m);
  first[side].length = rest[side].start = half(first[side].length);
  const MatrixProduct cut = part_of(product, first[0], first[1], first[2]);
  product = part_of(product, rest[0], rest[1], rest[2]);
  product.accumulate |= cuts_k;
  return cut;
}

class ProductRunner {
 public:
  ProductRunner(const BlasPlan& plan, const ProductArrays& arrays, bool never_allocates)
      : plan_(plan),
        scales_(arrays.scales),
        never_allocates_(never_allocates),
        dtype_(plan.dtype),
        in_a_(plan.is_transposed ? in_rhs : in_lhs),
        in_b_(plan.is_transposed ? in_lhs : in_rhs),
        product_(plan.product),
        result_bytes_(arrays.part_bytes),
        k_length_(ceil_divide(plan.product.k, plan.parts)),
        products_(count_of(plan.outer)),
        most_terms_(0x1p33 / (is_complex(plan.dtype) ? 4 : 1)) {
    const std::array data = {arrays.lhs, arrays.rhs, arrays.result};
    product_.a.data = data[in_a_];
    product_.b.data = data[in_b_];
    product_.c.data = data[in_product];
    const Offsets batch_strides = innermost(plan.outer).strides;
    product_.a.batch_stride = batch_strides[in_a_];
    product_.b.batch_stride = batch_strides[in_b_];
    product_.c.batch_stride = batch_strides[in_product];
    const double nanoseconds = plan.outer_step_nanoseconds / static_cast<double>(plan.parts);
    tile_ = blas_tile(product_, products_ * plan.parts, nanoseconds);
    column_tiles_ = ceil_divide(product_.n, tile_.n);
    tiles_ = ceil_divide(product_.m, tile_.m) * column_tiles_;
    grain_ = static_cast<std::int64_t>(
        std::ceil(task_nanoseconds * static_cast<double>(tiles_) / nanoseconds));
  }

  void run() {
    parallel_for_workers(
        plan_.parts * products_ * tiles_, grain_, blas::concurrent_calls(),
        [this](std::int64_t begin, std::int64_t end, int /*worker*/) { run_tasks(begin, end); });
  }

 private:
  /// Tasks count through the tiles, then the products, then the parts of k.
  void run_tasks(std::int64_t task, std::int64_t end) const {
    Odometer position(plan_.outer, task / tiles_ % products_);
    while (task < end) {
      const std::int64_t tile = task % tiles_;
      const std::int64_t part = task / tiles_ / products_;
      MatrixProduct product =
          part_of(product_, {tile / column_tiles_ * tile_.m, tile_.m},
                  {tile % column_tiles_ * tile_.n, tile_.n}, {part * k_length_, k_length_});
      if (tiles_ == 1) product.batch = std::min({position.run_length(), end - task, grain_});
      product.a.data += position.offsets()[in_a_];
      product.b.data += position.offsets()[in_b_];
      product.c.data += position.offsets()[in_product] + part * result_bytes_;
      add_up(product, part == 0 ? scales_ : ProductScales{scales_.alpha, 0});
      task += product.batch;
      if (tile == tiles_ - 1) position.skip(product.batch);
    }
  }

  void add_up(const MatrixProduct& first, const ProductScales& scales) const {
    Odometer term(plan_.summed);
    MatrixProduct product = first;
    InterruptPoll poll;
    for (std::int64_t left = count_of(plan_.summed); left > 0; --left, term.advance()) {
      product.a.data = first.a.data + term.offsets()[in_a_];
      product.b.data = first.b.data + term.offsets()[in_b_];
      multiply_in_pieces(product, scales);
      product.accumulate = true;
      poll();
    }
  }

  /// A call cannot be stopped, and an interrupt, a fork or the exit may be waiting.
  void multiply_in_pieces(MatrixProduct product, const ProductScales& scales) const {
    while (static_cast<double>(product.m * product.n) * static_cast<double>(product.k) >
           most_terms_) {
      multiply_in_pieces(cut_off_half(product), scales);
      check_interrupt();
    }
    while (const std::int64_t cut =
               never_allocates_ ? blas::columns_to_cut_off(dtype_, product) : 0) {
      call_blas(part_of(product, {0, product.m}, {product.n - cut, cut}, {0, product.k}), scales);
      product.n -= cut;
    }
    call_blas(product, scales);
  }

  void call_blas(const MatrixProduct& product, const ProductScales& scales) const {
    if (!blas::multiply(dtype_, product, scales)) multiply_without_blas(dtype_, product, scales);
  }

  const BlasPlan& plan_;
  const ProductScales& scales_;
  bool never_allocates_;
  DType dtype_;
  int in_a_;
  int in_b_;
  MatrixProduct product_;
  std::int64_t result_bytes_;
  std::int64_t k_length_;
  std::int64_t products_;
  /// The most multiplications in one call, which take some tenths of a second.
  double most_terms_;
  Tile tile_ = {};
  std::int64_t column_tiles_ = 1;
  std::int64_t tiles_ = 1;
  std::int64_t grain_ = 1;
};

}  // namespace

void run_blas(const BlasPlan& plan, const ProductArrays& arrays, bool never_allocates) {
  ProductRunner(plan, arrays, never_allocates).run();
}

}  // namespace tenfold::cpu_kernels
