#pragma once

#include <string>

#include "runtime/src/core/product_scales.h"
#include "runtime/src/cpu/loops/loops.h"
#include "tenfold/dtype.h"

// The one way to the BLAS. It is either Tenfold's private OpenBLAS, which is loaded at the first
// product and never starts a thread, or a CBLAS that the host may share, whose settings stay as
// they are.

namespace tenfold::cpu_kernels::blas {

/// True if the dtype and the layouts of the matrices suit `multiply`. It reads no element.
bool can_multiply(DType dtype, const MatrixProduct& product);

/// True if `multiply` reads the larger operand just once, without rearranging it.
bool is_matrix_vector(const MatrixProduct& product);

/// Takes any part of a product for which `can_multiply` holds; one that accumulates has a beta
/// of 1. False, with nothing done, once the process has begun to exit, which frees the BLAS's
/// memory.
bool multiply(DType dtype, const MatrixProduct& product, const ProductScales& scales);

/// How many of the last columns must be multiplied apart from the others, for `multiply` not to
/// allocate. The others may need cutting again. It is 0 for most products.
std::int64_t columns_to_cut_off(DType dtype, const MatrixProduct& product);

/// The address of a function, by its standard name. Throws UnsupportedError if there is none.
void* symbol(const std::string& name);

/// How many threads may call `multiply` at once. It is 1 for a BLAS that has threads of its own.
/// Throws UnsupportedError if the library cannot be loaded.
int concurrent_calls();

}  // namespace tenfold::cpu_kernels::blas
