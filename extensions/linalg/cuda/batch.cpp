#include "extensions/linalg/cuda/batch.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "extensions/errors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::cuda {
namespace {

/// Sizes whose exponents are no larger need no scaling, even in float32.
constexpr int largest_safe_exponent = 16;

Tensor downloaded(const Tensor& x) { return astype(x.to(cpu()), float64); }

bool are_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// `sizes` is on the CPU.
std::vector<bool> which_are_not_finite(const Tensor& sizes) {
  const std::vector<double> values = sizes.to_vector<double>();
  std::vector<bool> found(sizes.size(0));
  const std::size_t each = values.size() / found.size();
  for (std::size_t item = 0; item < found.size(); ++item) {
    found[item] = !are_finite(std::span(values).subspan(item * each, each));
  }
  return found;
}

Tensor identity_like(const ArrayLayout& matrices, Device device) {
  return eye(matrices.size(-2),
             {.columns = matrices.size(-1), .dtype = matrices.dtype(), .device = device});
}

/// The indexes of the permutation that moves nothing, or its sign.
Tensor no_permutation(const ArrayLayout& result, int batch_rank, Device device) {
  if (result.ndim() == batch_rank) return ones({}, int64, device);
  return iota({result.size(-1)}, 0, int64, device);
}

}  // namespace

Tensor Scaled::restored(const Tensor& result) const {
  if (!factors.defined()) return result;
  return multiply(result, result.ndim() == factors.ndim() ? factors : squeeze(factors, 2));
}

Batch::Batch(const CudaKernelContext& context)
    : context_(context), batch_rank_(context.operand(0).ndim() - 2) {
  for (int axis = 0; axis < batch_rank_; ++axis) count_ *= context.operand(0).size(axis);
  if (is_empty()) return;
  const auto check = [&](const ArrayLayout& array) {
    if (array.size() / count_ <= std::numeric_limits<int>::max()) return;
    extensions::fail<UnsupportedError>(
        "{}: a matrix on a GPU has fewer than 2^31 elements, but this needs one of {}",
        ops::caller(context), array.size() / count_);
  };
  check(context.operand(0));
  for (int i = 0; i < context.result_count(); ++i) check(context.result(i));
}

bool Batch::is_empty() const { return context_.operand(0).size() == 0; }

void Batch::finish_empty() const {
  for (int i = 0; i < context_.result_count(); ++i) {
    const ArrayView<void> result = context_.result(i);
    if (result.size() == 0) continue;
    const Tensor value = result.dtype() == int64
                             ? no_permutation(result, batch_rank_, context_.device())
                             : identity_like(result, context_.device());
    context_.set_result(i, broadcast_to(value, result.shape()));
  }
}

Tensor Batch::operand(int position, int rank) const {
  const Tensor x = context_.operand_tensor(position);
  Shape shape = {count_};
  for (int axis = -rank; axis < 0; ++axis) shape.push_back(x.size(axis));
  return reshape(x, shape);
}

Tensor Batch::screen(const Tensor& a, const Axes& axes) {
  const auto measure = [&](const Tensor& x) {
    return downloaded(max(abs(x), axes, {.keepdims = true}));
  };
  Tensor sizes = measure(a);
  // The modulus of a finite number can overflow, but not that of half of it.
  if (is_complex(a.dtype()) && !are_finite(sizes.to_vector<double>())) {
    sizes = measure(multiply(a, 0.5));
  }
  fail(which_are_not_finite(sizes), Outcome::NotFinite);
  return sizes;
}

Tensor Batch::finite(const Tensor& a) {
  screen(a, {1, 2});
  return without_failures(a);
}

Scaled Batch::finite_and_scaled(const Tensor& a, const Axes& axes) {
  const Tensor sizes = screen(a, axes);
  const DType real = real_dtype(a.dtype());
  // So that a factor and its reciprocal are both normal numbers.
  const int limit = -(real == float32 ? std::numeric_limits<float>::min_exponent
                                      : std::numeric_limits<double>::min_exponent);
  std::vector<double> factors = sizes.to_vector<double>();
  for (double& factor : factors) {
    const int exponent = factor > 0 && std::isfinite(factor) ? std::ilogb(factor) : 0;
    factor = std::abs(exponent) <= largest_safe_exponent
                 ? 1.0
                 : std::ldexp(1.0, std::clamp(exponent, -limit, limit));
  }
  if (std::ranges::all_of(factors, [](double factor) { return factor == 1; })) {
    return {without_failures(a), {}};
  }
  const Tensor on_host = astype(tensor(factors, sizes.shape()), real);
  return {without_failures(multiply(a, reciprocal(on_host).to(a.device()))),
          on_host.to(a.device())};
}

void Batch::fail(const std::vector<bool>& failed, Outcome reason) {
  const auto first = std::find(failed.begin(), failed.end(), true);
  if (first == failed.end()) return;
  if (!context_.attribute("nan_on_failure", false)) {
    ops::throw_failure(context_, reason, first - failed.begin());
  }
  failed_.resize(count_);
  for (std::int64_t item = 0; item < count_; ++item) {
    if (failed[item]) failed_[item] = true;
  }
}

Tensor Batch::where_failed(const Tensor& replacement, const Tensor& x) const {
  Shape shape = {count_};
  for (int axis = 1; axis < x.ndim(); ++axis) shape.push_back(1);
  return where(tensor(failed_, shape).to(x.device()), replacement, x);
}

Tensor Batch::without_failures(const Tensor& a) const {
  if (failed_.empty()) return a;
  return where_failed(
      eye(a.size(1), {.columns = a.size(2), .dtype = a.dtype(), .device = a.device()}), a);
}

void Batch::finish(const std::vector<Tensor>& results) const {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (int i = 0; i < context_.result_count(); ++i) {
    const ArrayView<void> result = context_.result(i);
    Tensor value = results[i];
    if (!failed_.empty()) {
      const Scalar filling = is_complex(result.dtype()) ? Scalar(std::complex(nan, nan)) : nan;
      value = where_failed(result.dtype() == int64
                               ? no_permutation(result, batch_rank_, context_.device())
                               : scalar(filling, result.dtype()),
                           value);
    }
    context_.set_result(i, reshape(value, result.shape()));
  }
}

Tensor hermitian_part(const Tensor& a) {
  const Tensor half = multiply(a, 0.5);
  return add(half, conj(matrix_transpose(half)));
}

std::vector<bool> find_failures(const std::vector<Tensor>& results, const Tensor& statuses) {
  Tensor largest;
  for (const Tensor& result : results) {
    const Tensor own = max(reshape(abs(result), {result.size(0), -1}), 1);
    largest = largest.defined() ? maximum(largest, own) : own;
  }
  std::vector<bool> failed = which_are_not_finite(downloaded(largest));
  if (!statuses.defined()) return failed;
  const std::vector<std::int32_t> reported = statuses.to_vector<std::int32_t>();
  for (std::size_t item = 0; item < failed.size(); ++item) {
    if (reported[item] != 0) failed[item] = true;
  }
  return failed;
}

Attempt attempt(const Tensor& a, bool is_batched,
                const std::function<Attempt(const Tensor&, bool)>& method) {
  Attempt all = method(a, is_batched);
  std::vector<std::int64_t> left;
  for (std::int64_t item = 0; is_batched && item < a.size(0); ++item) {
    if (all.failed[item]) left.push_back(item);
  }
  if (left.empty()) return all;
  const Tensor positions = tensor(left).to(a.device());
  const Attempt rest = method(take(a, positions, 0), false);
  for (std::size_t i = 0; i < all.results.size(); ++i) {
    all.results[i].assign(positions, rest.results[i]);
  }
  for (std::size_t i = 0; i < left.size(); ++i) all.failed[left[i]] = rest.failed[i];
  return all;
}

}  // namespace tenfold::linalg::cuda
