#pragma once

#include <vector>

#include "tenfold/extension.h"

// The derivative rules of the ops in ops/ops.h. docs/linalg-derivatives.md says what they promise.

namespace tenfold::linalg::rules {

std::vector<Tensor> svd(const JvpContext& context);
std::vector<Tensor> svdvals(const JvpContext& context);
std::vector<Tensor> eigh(const JvpContext& context);
std::vector<Tensor> eigvalsh(const JvpContext& context);
std::vector<Tensor> eig(const JvpContext& context);
std::vector<Tensor> eigvals(const JvpContext& context);
std::vector<Tensor> qr(const JvpContext& context);
std::vector<Tensor> qr_pivoted(const JvpContext& context);
std::vector<Tensor> lu(const JvpContext& context);
std::vector<Tensor> lu_full_pivot(const JvpContext& context);
std::vector<Tensor> cholesky(const JvpContext& context);

/// These two are linear in their last operand.
std::vector<Tensor> lu_solve(const JvpContext& context);
std::vector<Tensor> triangular_solve(const JvpContext& context);
/// The transpose rule of both.
std::vector<Tensor> solve_transpose(const TransposeContext& context);

/// The ops that only rules apply.
std::vector<Extension> ops();

}  // namespace tenfold::linalg::rules
