#include "extensions/linalg/krylov/vectors.h"

#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::krylov {

Tensor inner(const Tensor& x, const Tensor& y) { return sum(rules::conjugate(x) * y); }

Tensor length(const Tensor& x) {
  const Tensor largest = squeeze(rules::largest_size(x), 0);
  return largest * sqrt(sum_squares(over(x, largest)));
}

Tensor over(const Tensor& x, const Tensor& size) { return x / where(size == 0, 1, size); }

Tensor counter(std::int64_t value, const Tensor& beside) {
  return full({}, value, int64, beside.device());
}

Tensor basis_from(const Tensor& first, std::int64_t count) {
  return pad(expand_dims(first), {{0, count - 1}, {}});
}

Tensor row_at(const Tensor& matrix, const Tensor& index) {
  return squeeze(dynamic_slice(matrix, {index, 0}, {1, matrix.shape()[1]}), 0);
}

Tensor with_row(const Tensor& matrix, const Tensor& index, const Tensor& row) {
  return dynamic_update_slice(matrix, expand_dims(row), {index, 0});
}

Decomposition decompose(const Tensor& x, const Tensor& basis) {
  const auto components_of = [&](const Tensor& y) {
    return dot_general(basis, y, {{1}, {0}}, {.conjugate_lhs = is_complex(y.dtype())});
  };
  // One pass leaves rounding errors along the basis as large as what remains; a second removes
  // them.
  const Tensor first = components_of(x);
  const Tensor nearly = x - matmul(first, basis);
  const Tensor second = components_of(nearly);
  const Tensor rest = nearly - matmul(second, basis);
  const Tensor size = length(rest);
  return {first + second, size, over(rest, size)};
}

}  // namespace tenfold::linalg::krylov
