#include "einsum/src/resume/slice_sums.h"

#include <algorithm>
#include <iterator>

#include "einsum/src/planning.h"
#include "einsum/src/program/run_share.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"

namespace tenfold::contraction {
namespace {

bool has_gradient(const Tensor& x) { return is_inexact(x.dtype()); }

void check_cotangent(const Tensor& cotangent, const TensorType& result) {
  if (!is_inexact(result.dtype)) {
    fail<DTypeError>("EinsumRun: the result is {}, which has no derivative", result.dtype);
  }
  if (kind(cotangent.dtype()) > kind(result.dtype)) {
    fail<DTypeError>("EinsumRun: the cotangent is {}, but the result is {}", cotangent.dtype(),
                     result.dtype);
  }
  if (cotangent.shape() != result.shape) {
    fail<ShapeError>("EinsumRun: the cotangent has shape {}, but the result has {}",
                     cotangent.shape(), result.shape);
  }
}

}  // namespace

SliceSums::SliceSums(const EinsumEquation& equation, std::span<const Tensor> operands,
                     const std::optional<Tensor>& cotangent, bool strict)
    : device_(common_device("EinsumRun", operands)) {
  Shape shape = result_shape(make_network(read_notation(equation), shapes_of(operands), strict));
  const TensorType result = {result_dtype(operands), std::move(shape), device_};
  finished_types_.push_back(result);
  for (const Tensor& x : operands) {
    // So that a gradient of halves is rounded only at the end.
    const bool widens = cotangent && is_half(x.dtype());
    operands_.push_back(owned(widens ? astype(x, float32) : detached(x)));
    if (cotangent) finished_types_.push_back(type_of(x));
  }
  for (const TensorType& type : finished_types_)
    types_.push_back({widened_float(type.dtype), type.shape});
  if (!cotangent) return;
  check_cotangent(*cotangent, result);
  cotangent_ = owned(astype(detached(*cotangent), types_[0].dtype).to(device_));
}

std::vector<Tensor> SliceSums::over(const Program& program, const SliceRange& range) const {
  if (!cotangent_.defined()) return {run_share(program, operands_, range)};
  std::vector<Tensor> primals;
  std::ranges::copy_if(operands_, std::back_inserter(primals), has_gradient);
  const auto share = [&](std::span<const Tensor> moving) {
    std::vector<Tensor> operands = operands_;
    auto next = moving.begin();
    for (Tensor& x : operands) {
      if (has_gradient(x)) x = *next++;
    }
    return detail::Outputs{{run_share(program, operands, range)}};
  };
  const auto [outputs, pullback] = detail::vjp("EinsumRun", share, primals);
  const std::vector<Tensor> gradients = pullback({&cotangent_, 1});
  std::vector<Tensor> sums = outputs.values;
  auto next = gradients.begin();
  for (const Tensor& x : operands_) sums.push_back(has_gradient(x) ? *next++ : zeros_like(x));
  return sums;
}

Tensor SliceSums::finished(std::size_t place, const Tensor& sum) const {
  return astype(sum, finished_types_[place].dtype).to(finished_types_[place].device);
}

}  // namespace tenfold::contraction
