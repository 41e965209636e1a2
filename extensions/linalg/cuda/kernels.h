#pragma once

#include <string_view>

#include "tenfold/extension.h"

// Each kernel waits for the GPU, to learn whether a matrix has failed.

namespace tenfold::linalg::cuda {

// Each of these three gives only the values if its op has one result.
void svd(const CudaKernelContext& context);
void eigh(const CudaKernelContext& context);
void eig(const CudaKernelContext& context);

void qr(const CudaKernelContext& context);
void lu(const CudaKernelContext& context);
void cholesky(const CudaKernelContext& context);
void lu_solve(const CudaKernelContext& context);
void triangular_solve(const CudaKernelContext& context);

/// Throws the UnsupportedError of what has no GPU form.
[[noreturn]] void refuse(const CudaKernelContext& context, std::string_view reason);
void refuse_column_pivots(const CudaKernelContext& context);

}  // namespace tenfold::linalg::cuda
