#include "autodiff/src/rules/elementwise.h"

#include <utility>

#include "autodiff/src/modes/tangents.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold {

Tensor spread_to_result(const Signature& signature, Tensor tangent) {
  for (const TensorType& type : signature.types) {
    if (type.shape.empty() || type.shape == tangent.shape()) continue;
    const Shape shape = broadcast_shape(info(signature.op).name, tangent.shape(), type.shape);
    if (shape != tangent.shape()) tangent = broadcast_to(tangent, shape);
  }
  return tangent;
}

Tensor sum_to_shape(Tensor cotangent, const Shape& shape) {
  if (cotangent.shape() == shape) return cotangent;
  const int added = cotangent.ndim() - static_cast<int>(shape.size());
  AxisList repeated;
  for (int axis = 0; axis < cotangent.ndim(); ++axis) {
    if (cotangent.shape()[axis] != 1 && (axis < added || shape[axis - added] == 1)) {
      repeated.push_back(axis);
    }
  }
  if (!repeated.empty()) cotangent = bind(Op::Sum, AxesAttributes{repeated}, {cotangent});
  return cotangent.shape() == shape ? std::move(cotangent) : reshape(cotangent, shape);
}

Tensor chain_conjugate(const Tensor& cotangent, const Tensor& partial) {
  return is_complex(partial.dtype()) ? chain_multiply(cotangent, conj(partial))
                                     : chain_multiply(cotangent, partial);
}

Tensor push_partials(Partial partial, const Application& use, const Refs<Tensor>& tangents) {
  Tensor total;
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (tangents[i].defined())
      accumulate(total, spread_to_result(use, chain_multiply(tangents[i], partial(use, i))));
  }
  return total;
}

void pull_partials(Partial partial, const Application& use, const Tensor& cotangent,
                   const Mask& wanted, std::span<Tensor> cotangents) {
  for (std::size_t i = 0; i < use.types.size(); ++i) {
    if (!wanted[i]) continue;
    cotangents[i] = sum_to_shape(chain_conjugate(cotangent, partial(use, i)), use.types[i].shape);
  }
}

}  // namespace tenfold
