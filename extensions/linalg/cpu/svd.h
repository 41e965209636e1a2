#pragma once

#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/routines.h"

namespace tenfold::linalg::cpu {

/// A matrix with at least as many rows as columns, and the places of its factors, which are
/// column-major. Without `u` there are only values.
template <class T>
struct TallSvd {
  Matrix<const T> a;
  T* u;
  Size u_columns;
  Real<T>* s;
  T* vh;
};

/// By divide and conquer, and if that fails to converge, by QR iteration.
template <class T>
Outcome svd_by_lapack(const Routines& lapack, const TallSvd<T>& job, Scratch scratch);

}  // namespace tenfold::linalg::cpu
