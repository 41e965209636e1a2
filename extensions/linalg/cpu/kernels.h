#pragma once

#include "tenfold/extension.h"

// The CPU kernels of ops.h, and how many elements of scratch each takes for one m × n matrix. An op
// that gives only values shares the kernel of the one that gives vectors too.

namespace tenfold::linalg::cpu {

/// What LAPACK takes for the triangular factor of a block of reflectors.
inline constexpr int reflector_block_elements = 65 * 64;

void svd(const CpuKernelContext& context);
Dim svd_scratch(Dim m, Dim n, bool vectors, bool full_matrices);

void eigh(const CpuKernelContext& context);
Dim eigh_scratch(Dim n);

void eig(const CpuKernelContext& context);
Dim eig_scratch(Dim n);

/// It pivots if the op has a third result.
void qr(const CpuKernelContext& context);
Dim qr_scratch(Dim m, Dim n, bool complete);

void lu(const CpuKernelContext& context);
Dim lu_scratch(Dim m, Dim n);
void lu_full_pivot(const CpuKernelContext& context);

void cholesky(const CpuKernelContext& context);

void lu_solve(const CpuKernelContext& context);
void triangular_solve(const CpuKernelContext& context);
/// For `sides` elements of right-hand sides.
Dim solve_scratch(Dim n, Dim sides);

}  // namespace tenfold::linalg::cpu
