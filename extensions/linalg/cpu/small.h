#pragma once

#include "extensions/linalg/cpu/matrix.h"
#include "extensions/linalg/cpu/scratch.h"

// Factorisations of small matrices by plain loops. At these sizes LAPACK spends most of its time
// on calls, queries and guards against overflow. These have no such guards: they return false where
// a square would leave the range, or an iteration is slow, and the caller starts again with LAPACK.
//
// Matrices are finite, dense and column-major, and `a` is overwritten.

namespace tenfold::linalg::cpu::small {

/// Leaves r on and above the diagonal of `a`, and writes the first `q_columns` of q.
template <class T>
bool qr(T* a, Size m, Size n, T* q, Size q_columns, Scratch scratch);

/// Reads the lower triangle. `vectors` may be null.
template <class T>
bool eigh(T* a, Size n, Real<T>* values, T* vectors, Scratch scratch);

/// Needs m ≥ n > 0. `u` and `v` may both be null.
template <class T>
bool svd(T* a, Size m, Size n, T* u, Size u_columns, Real<T>* s, T* v, Scratch scratch);

}  // namespace tenfold::linalg::cpu::small
