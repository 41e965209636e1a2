#include "tenfold/detail/weak_tensor.h"

#include "runtime/src/core/tensor_impl.h"

namespace tenfold::detail {

Tensor weak_tensor(const Scalar& value) {
  return with_weakness(make_scalar(value, value.dtype()), true);
}

}  // namespace tenfold::detail
