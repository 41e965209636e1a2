#include "extensions/linalg/ops/ops.h"

#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/ops/composed.h"
#include "extensions/linalg/ops/shapes.h"
#include "extensions/linalg/rules/rules.h"

namespace tenfold::linalg::ops {

std::vector<Tensor> over_batch(const BatchContext& context) {
  return context.op()(context.batched_operands(), context.attributes());
}

const Extension& svd() {
  static const Extension op({
      .name = "tenfold.linalg.svd",
      .shape = shapes::svd,
      .cpu = cpu::svd,
      .cuda = cuda::svd,
      .jvp = rules::svd,
      .batch = over_batch,
  });
  return op;
}

const Extension& svdvals() {
  static const Extension op({
      .name = "tenfold.linalg.svdvals",
      .shape = shapes::svdvals,
      .cpu = cpu::svd,
      .cuda = cuda::svd,
      .jvp = rules::svdvals,
      .batch = over_batch,
  });
  return op;
}

const Extension& eigh() {
  static const Extension op({
      .name = "tenfold.linalg.eigh",
      .shape = shapes::eigh,
      .cpu = cpu::eigh,
      .cuda = cuda::eigh,
      .jvp = rules::eigh,
      .batch = over_batch,
  });
  return op;
}

const Extension& eigvalsh() {
  static const Extension op({
      .name = "tenfold.linalg.eigvalsh",
      .shape = shapes::eigvalsh,
      .cpu = cpu::eigh,
      .cuda = cuda::eigh,
      .jvp = rules::eigvalsh,
      .batch = over_batch,
  });
  return op;
}

const Extension& eig() {
  static const Extension op({
      .name = "tenfold.linalg.eig",
      .shape = shapes::eig,
      .cpu = cpu::eig,
      .cuda = cuda::eig,
      .jvp = rules::eig,
      .batch = over_batch,
  });
  return op;
}

const Extension& eigvals() {
  static const Extension op({
      .name = "tenfold.linalg.eigvals",
      .shape = shapes::eigvals,
      .cpu = cpu::eig,
      .cuda = cuda::eig,
      .jvp = rules::eigvals,
      .batch = over_batch,
  });
  return op;
}

const Extension& qr() {
  static const Extension op({
      .name = "tenfold.linalg.qr",
      .shape = shapes::qr,
      .cpu = cpu::qr,
      .cuda = cuda::qr,
      .jvp = rules::qr,
      .batch = over_batch,
  });
  return op;
}

const Extension& qr_pivoted() {
  static const Extension op({
      .name = "tenfold.linalg.qr_pivoted",
      .shape = shapes::qr_pivoted,
      .cpu = cpu::qr,
      .cuda = cuda::refuse_column_pivots,
      .jvp = rules::qr_pivoted,
      .batch = over_batch,
  });
  return op;
}

const Extension& lu() {
  static const Extension op({
      .name = "tenfold.linalg.lu",
      .shape = shapes::lu,
      .cpu = cpu::lu,
      .cuda = cuda::lu,
      .jvp = rules::lu,
      .batch = over_batch,
  });
  return op;
}

const Extension& lu_full_pivot() {
  static const Extension op({
      .name = "tenfold.linalg.lu_full_pivot",
      .shape = shapes::lu_full_pivot,
      .cpu = cpu::lu_full_pivot,
      .cuda = cuda::refuse_column_pivots,
      .jvp = rules::lu_full_pivot,
      .batch = over_batch,
  });
  return op;
}

const Extension& cholesky() {
  static const Extension op({
      .name = "tenfold.linalg.cholesky",
      .shape = shapes::cholesky,
      .cpu = cpu::cholesky,
      .cuda = cuda::cholesky,
      .jvp = rules::cholesky,
      .batch = over_batch,
  });
  return op;
}

const Extension& lu_solve() {
  static const Extension op({
      .name = "tenfold.linalg.lu_solve",
      .shape = shapes::lu_solve,
      .cpu = cpu::lu_solve,
      .cuda = cuda::lu_solve,
      .linear = {{3}},
      .jvp = rules::lu_solve,
      .transpose = rules::solve_transpose,
      .batch = over_batch,
  });
  return op;
}

const Extension& triangular_solve() {
  static const Extension op({
      .name = "tenfold.linalg.triangular_solve",
      .shape = shapes::triangular_solve,
      .cpu = cpu::triangular_solve,
      .cuda = cuda::triangular_solve,
      .linear = {{1}},
      .jvp = rules::triangular_solve,
      .transpose = rules::solve_transpose,
      .batch = over_batch,
  });
  return op;
}

std::vector<Extension> all() {
  std::vector<Extension> list = {
      svd(),        svdvals(), eigh(),          eigvalsh(), eig(),      eigvals(),         qr(),
      qr_pivoted(), lu(),      lu_full_pivot(), cholesky(), lu_solve(), triangular_solve()};
  list.insert(list.end(), {det(), slogdet(), expm(), expm_derivative()});
  for (int count = 0; count <= most_cofactor_directions; ++count) list.push_back(cofactors(count));
  return list;
}

}  // namespace tenfold::linalg::ops
