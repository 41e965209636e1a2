#include <algorithm>
#include <utility>

#include "autodiff/src/modes/batch.h"
#include "autodiff/src/transforms/checks.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/devices.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

// A Jacobian is one jvp or vjp, mapped over the unit vectors of all its tensors together.

namespace tenfold::detail {
namespace {

class Basis {
 public:
  explicit Basis(std::span<const Tensor> tensors) : types_(types_of(tensors)) {
    for (const TensorType& type : types_) starts_.push_back(size() + element_count(type.shape));
  }

  Dim size() const { return starts_.back(); }

  /// Gives each result of `function` for each unit vector, along axis 0.
  Batch map(const TraceFunction& function) const {
    Tensors vectors;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const Dim count = starts_[i + 1] - starts_[i];
      const Device device = types_[i].device;
      const Tensor places = add(iota({count}, 0, int64, device), starts_[i]);
      const Tensor rows =
          astype(equal(iota({size(), 1}, 0, int64, device), places), types_[i].dtype);
      vectors.push_back(reshape(rows, joined({size()}, types_[i].shape)));
    }
    const Mask every = Mask::filled(vectors.size(), true);
    return run_batched(function, vectors, every, {size(), home_of(vectors, every)});
  }

  /// The items of a result that belong to tensor `i`. If they are numbers, they lie where that
  /// tensor does, so that a block is on the same device in both modes.
  Tensor part(const Batch& results, std::size_t result, std::size_t i) const {
    const Tensor& x = results.values[result];
    const Device device = results.numbers[result] ? types_[i].device : x.device();
    const Tensor all = results.batched[result] ? x : repeat_for_batch(x, {size(), device});
    return on_device(slice_along(all, 0, {starts_[i], starts_[i + 1] - starts_[i]}), device);
  }

 private:
  std::vector<TensorType> types_;
  Shape starts_ = {0};
};

void check_real(std::string_view op, std::string_view what, std::span<const Tensor> tensors,
                std::string_view other) {
  for (const Tensor& x : tensors) {
    if (!is_complex(x.dtype())) continue;
    fail<DTypeError>(
        "{}: {} is {}, and one matrix does not describe such a derivative; pass holomorphic if the "
        "function is analytic, or use {} if the other side is real",
        op, what, x.dtype(), other);
  }
}

/// A rule may batch a result that is the same for all items.
Tensor any_item(const Batch& results, std::size_t i) {
  const Tensor& x = results.values[i];
  if (!results.batched[i]) return x;
  return on_device(x[0], results.numbers[i] ? cpu() : x.device());
}

}  // namespace

Derivatives jacfwd(std::string_view op, const DifferentiableFunction& function,
                   std::span<const Tensor> primals, bool holomorphic) {
  for (const Tensor& x : primals) check_differentiable(op, "an argument", x);
  if (!holomorphic) check_real(op, "an argument", primals, "jacrev");
  const Basis basis(primals);
  std::size_t count = 0;
  const Batch all = basis.map([&](std::span<const Tensor> directions) {
    const Tensors none(primals.size());
    auto [outputs, results] = jvp(op, function, primals, basis.size() == 0 ? none : directions);
    count = results.size();
    results.insert(results.end(), outputs.values.begin(), outputs.values.end());
    results.insert(results.end(), outputs.auxiliary.begin(), outputs.auxiliary.end());
    return std::move(results);
  });

  Derivatives jacobian;
  for (std::size_t i = count; i < all.values.size(); ++i) {
    (i < 2 * count ? jacobian.outputs.values : jacobian.outputs.auxiliary)
        .push_back(any_item(all, i));
  }
  if (holomorphic) check_holomorphic(op, primals, jacobian.outputs.values);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < primals.size(); ++column) {
      const Shape shape = joined(jacobian.outputs.values[row].shape(), primals[column].shape());
      jacobian.derivatives.push_back(
          contiguous(reshape(moveaxis(basis.part(all, row, column), 0, -1), shape)));
    }
  }
  return jacobian;
}

Derivatives jacrev(std::string_view op, const DifferentiableFunction& function,
                   std::span<const Tensor> primals, bool holomorphic) {
  auto [outputs, pullback] = vjp(op, function, primals);
  for (const Tensor& y : outputs.values) check_differentiable(op, "a result", y);
  if (holomorphic) {
    check_holomorphic(op, primals, outputs.values);
  } else {
    check_real(op, "a result", outputs.values, "jacfwd");
  }
  const Basis basis(outputs.values);
  const Batch all = basis.map(pullback);

  Tensors blocks;
  for (std::size_t row = 0; row < outputs.values.size(); ++row) {
    for (std::size_t column = 0; column < primals.size(); ++column) {
      const Tensor block = reshape(basis.part(all, column, row),
                                   joined(outputs.values[row].shape(), primals[column].shape()));
      blocks.push_back(holomorphic ? conj(block) : contiguous(block));
    }
  }
  return {std::move(outputs), std::move(blocks)};
}

}  // namespace tenfold::detail
