#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "extensions/linalg/cpu/matrix.h"
#include "extensions/linalg/cpu/scratch.h"
#include "extensions/linalg/ops/failures.h"
#include "tenfold/extension.h"

namespace tenfold::linalg::cpu {

using ops::Outcome;

/// One item of a batch.
struct Problem {
  /// A vector is a matrix of one column.
  template <class T>
  Matrix<const T> operand(std::size_t position) const {
    const Matrix<const std::byte>& x = operands[position];
    return {reinterpret_cast<const T*>(x.data), x.rows, x.columns, x.row_stride, x.column_stride};
  }
  /// It is dense and row-major, or null if the op has no such result.
  template <class T>
  T* result(std::size_t position) const {
    return reinterpret_cast<T*>(results[position]);
  }

  /// Their strides count elements.
  std::array<Matrix<const std::byte>, 4> operands;
  std::array<std::byte*, 3> results;
  Scratch scratch;
};

/// The workspace of a kernel that takes `elements` of operand 0's dtype for each matrix.
Dim workspace_bytes(const ShapeContext& context, const TensorSpec& a, Dim elements);

void run_batch(const CpuKernelContext& context, const void* body,
               Outcome (*call)(const void* body, Problem& problem));

/// Calls `body(problem, T())` for each matrix of operand 0, whose elements are of type T, on
/// several threads if that pays. A failure becomes an error or NaN, as the op's attributes say.
template <class Body>
void for_each_problem(const CpuKernelContext& context, const Body& body) {
  const auto run = [&]<class T>(T) {
    run_batch(context, &body, [](const void* erased, Problem& problem) {
      return (*static_cast<const Body*>(erased))(problem, T());
    });
  };
  switch (context.operand(0).dtype()) {
    case float32: return run(float());
    case float64: return run(double());
    case complex64: return run(std::complex<float>());
    case complex128: return run(std::complex<double>());
    default: throw InternalError("linalg: a kernel was given a dtype that its shape rule refuses");
  }
}

}  // namespace tenfold::linalg::cpu
