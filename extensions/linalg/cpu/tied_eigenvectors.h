#pragma once

#include "tenfold/extension.h"

namespace tenfold::linalg::cpu {

/// Mends the results of `eig`. For a repeated eigenvalue LAPACK divides one rounding error by
/// another, and often gives the same vector twice even where there is a whole space of them, as
/// there is for the zeros of a matrix of rank 1. Such vectors are replaced by an orthonormal basis
/// of that space. Those of a defective eigenvalue stay as they are.
void separate_tied_eigenvectors(const CpuKernelContext& context);

/// The same for results on another device. The values are read, and only if some tie do the
/// matrices and the vectors come to the CPU.
Tensor with_tied_eigenvectors_separated(const Tensor& a, const Tensor& values,
                                        const Tensor& vectors);

}  // namespace tenfold::linalg::cpu
