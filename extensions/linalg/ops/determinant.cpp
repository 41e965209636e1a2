#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/composed.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/ops/shapes.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::ops {
namespace {

/// The LU factors of a matrix, and what follows from them.
class Elimination {
 public:
  Elimination(const Tensor& a, const ExtensionAttributes& attributes)
      : a_(a),
        factors_(lu()({a}, attributes)),
        pivots_(astype(diagonal_of(factors_[0]), result_type(a.dtype(), float64))),
        logs_(log(abs(pivots_))) {}

  Tensor phase() const { return without_negative_zero(prod(sign(pivots_), -1) * factors_[2]); }
  Tensor log_size() const { return sum(logs_, -1); }

  /// The plain product rounds less, and serves unless some part of it could leave the range.
  Tensor determinant() const {
    const Tensor reach = maximum(sum(maximum(logs_, 0), -1), -sum(minimum(logs_, 0), -1));
    const Tensor product = prod(pivots_, -1) * factors_[2];
    const Tensor fits = reach < 700;
    if (all(fits).item<bool>()) return astype(product, a_.dtype());
    return astype(where(fits, product, phase() * exp(log_size())), a_.dtype());
  }

  /// NaN for a singular matrix.
  Tensor inverse() const {
    return lu_solve()({a_, factors_[0], factors_[1], broadcast_to(identity_like(a_), a_.shape())},
                      {{"nan_on_failure", true}})[0];
  }

 private:
  static Tensor without_negative_zero(const Tensor& x) { return where(x == 0, 0, x); }

  Tensor a_;
  std::vector<Tensor> factors_;
  Tensor pivots_, logs_;
};

/// `x`, whose last axes become these of `count` new ones.
Tensor spread(const Tensor& x, int count, std::initializer_list<int> places) {
  const int batch_rank = x.ndim() - static_cast<int>(places.size());
  Shape shape(x.shape().begin(), x.shape().begin() + batch_rank);
  AxisList axes = AxisList::filled(shape.size(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  for (int i = 0; i < count; ++i) shape.push_back(1);
  for (const int place : places) {
    axes.push_back(batch_rank + place);
    shape[batch_rank + place] = x.shape().back();
  }
  return broadcast_in_dim(x, shape, axes);
}

/// For each `count` positions, the product of the values at all others, or 0 if two are the same.
Tensor products_without(const Tensor& values, int count) {
  const Tensor s = astype(values, float64);
  const Tensor zeros = astype(s == 0, int64);
  const Tensor logs = log(where(zeros, 1, s));
  const Tensor positions = iota({s.shape().back()}, 0, int64, s.device());
  Tensor log_product = spread(sum(logs, -1), count, {});
  Tensor vanishing = spread(sum(zeros, -1), count, {});
  Tensor repeats = scalar(false, bool_, s.device());
  for (int i = 0; i < count; ++i) {
    log_product = log_product - spread(logs, count, {i});
    vanishing = vanishing - spread(zeros, count, {i});
    for (int j = 0; j < i; ++j) {
      repeats = repeats | (spread(positions, count, {i}) == spread(positions, count, {j}));
    }
  }
  return astype(where(repeats | (vanishing > 0), 0, exp(log_product)), values.dtype());
}

bool is_odd(const std::vector<int>& permutation) {
  bool odd = false;
  for (auto item = permutation.begin(); item != permutation.end(); ++item) {
    odd ^= std::count_if(permutation.begin(), item, [&](int other) { return other > *item; }) % 2;
  }
  return odd;
}

/// The op's result at diag(s). The determinant of diag(s) + e is the sum of each principal minor of
/// e times the values outside it, and those minors are expanded by Leibniz's formula. Slot 0 of a
/// minor is the result's, and each direction fills another. Nothing is divided by a value.
Tensor cofactors_of_diagonal(const Tensor& s, const std::vector<Tensor>& directions) {
  const int count = static_cast<int>(directions.size()) + 1;
  const Tensor weights = products_without(s, count);
  std::vector<int> columns(directions.size() + 1);
  std::iota(columns.begin(), columns.end(), 0);
  Tensor total;
  do {
    Tensor term = is_odd(columns) ? -weights : weights;
    AxisList summed;
    for (int row = 1; row < count; ++row) {
      const Tensor& e = directions[row - 1];
      const int column = columns[row];
      term = term * (column == row  ? spread(diagonal_of(e), count, {row})
                     : row < column ? spread(e, count, {row, column})
                                    : spread(matrix_transpose(e), count, {column, row}));
      if (row != columns[0]) summed.push_back(row - count);
    }
    term = columns[0] == 0 ? embed_diagonal(sum(term, summed)) : sum(term, summed);
    total = total.defined() ? total + term : term;
  } while (std::ranges::next_permutation(columns).found);
  return total;
}

Tensor cofactors_by_svd(const Tensor& a, std::vector<Tensor> directions,
                        const ExtensionAttributes& attributes) {
  const std::vector<Tensor> factors = svd()({a}, attributes);
  const Tensor& u = factors[0];
  const Tensor& vh = factors[2];
  for (Tensor& e : directions) e = matmul(matmul(adjoint(u), e), adjoint(vh));
  const Tensor phase = astype(Elimination(matmul(u, vh), attributes).phase(), a.dtype());
  const Tensor inner = cofactors_of_diagonal(factors[1], directions);
  return matmul(matmul(conj(u), inner), conj(vh)) * spread(phase, 2, {});
}

void cofactors_kernel(const BufferContext& context) {
  const Tensor a = context.operand_tensor(0);
  if (a.size() == 0) return;
  std::vector<Tensor> directions;
  for (int i = 1; i < context.operand_count(); ++i) directions.push_back(context.operand_tensor(i));
  if (!directions.empty()) {
    return context.set_result(0, cofactors_by_svd(a, directions, context.attributes()));
  }
  // The errors of the two cancel if both come from one factorisation, however ill-conditioned it
  // is (Stewart, "On the adjugate matrix").
  const Elimination factors(a, context.attributes());
  const Tensor determinant = spread(factors.determinant(), 2, {});
  const Tensor direct = determinant * matrix_transpose(factors.inverse());
  const double least = real_dtype(a.dtype()) == float32 ? 0x1p-126 : 0x1p-1022;
  const Tensor serves = all(isfinite(direct), {-2, -1}, {true}) & (abs(determinant) >= least);
  context.set_result(0, all(serves).item<bool>()
                            ? direct
                            : where(serves, direct, cofactors_by_svd(a, {}, context.attributes())));
}

std::vector<Tensor> cofactors_jvp(const JvpContext& context) {
  const int count = context.operand_count();
  Tensor total;
  for (int i = 0; i < count; ++i) {
    if (!context.tangent(i).defined()) continue;
    std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
    if (i == 0) operands.emplace_back();
    operands[i == 0 ? count : i] = context.tangent(i);
    const Tensor term = cofactors(i == 0 ? count : count - 1)(operands, context.attributes())[0];
    total = total.defined() ? total + term : term;
  }
  return {total};
}

/// The derivatives of the determinant are symmetric in all their directions.
std::vector<Tensor> cofactors_transpose(const TransposeContext& context) {
  std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
  std::vector<Tensor> cotangents(operands.size());
  const auto linear = std::ranges::find(operands, false, &Tensor::defined);
  *linear = conj(context.cotangent(0));
  cotangents[linear - operands.begin()] = conj(context.op()(operands, context.attributes())[0]);
  return cotangents;
}

std::vector<Extension> make_cofactor_ops() {
  std::vector<Extension> all;
  std::vector<std::vector<int>> linear;
  for (int count = 0; count <= most_cofactor_directions; ++count) {
    if (count > 0) linear.push_back({count});
    all.emplace_back(ExtensionDefinition{
        .name = "tenfold.linalg.cofactors" + std::to_string(count),
        .shape =
            [count](const ShapeContext& context) { return shapes::square(context, count + 1); },
        .cpu = cofactors_kernel,
        .cuda = cofactors_kernel,
        .linear = linear,
        .jvp = cofactors_jvp,
        .transpose = count > 0 ? cofactors_transpose : nullptr,
        .batch = over_batch,
    });
  }
  return all;
}

void det_kernel(const BufferContext& context) {
  context.set_result(0, Elimination(context.operand_tensor(0), context.attributes()).determinant());
}

std::vector<Tensor> det_jvp(const JvpContext& context) {
  const Tensor gradient = cofactors(0)({context.operand(0)}, context.attributes())[0];
  return {sum(gradient * context.tangent(0), {-2, -1})};
}

void slogdet_kernel(const BufferContext& context) {
  const Tensor a = context.operand_tensor(0);
  const Elimination factors(a, context.attributes());
  context.set_result(0, astype(factors.phase(), a.dtype()));
  context.set_result(1, astype(factors.log_size(), real_dtype(a.dtype())));
}

/// The complex logarithm of the determinant changes by the trace of a⁻¹ da.
std::vector<Tensor> slogdet_jvp(const JvpContext& context) {
  const Tensor& a = context.operand(0);
  const Tensor identity = identity_like(a);
  // A singular matrix must not spoil the batch, or a loss that leaves it out.
  const Tensor is_regular = spread(isfinite(context.result(1)), 2, {});
  const Tensor regular = where(is_regular, a, identity);
  const ExtensionAttributes lenient = context.attributes().with("nan_on_failure", true);
  const std::vector<Tensor> factors = lu()({stop_gradient(regular)}, lenient);
  const Tensor inverse =
      lu_solve()({regular, factors[0], factors[1], broadcast_to(identity, a.shape())}, lenient)[0];
  const Tensor gradient = where(is_regular, matrix_transpose(inverse), NAN);
  const Tensor change = sum(gradient * context.tangent(0), {-2, -1});
  if (!is_complex(a.dtype())) return {Tensor(), change};
  return {imag(change) * (context.result(0) * std::complex<double>(0, 1)), real(change)};
}

}  // namespace

const Extension& cofactors(int direction_count) {
  static const std::vector<Extension> all = make_cofactor_ops();
  if (direction_count > most_cofactor_directions) {
    extensions::fail<UnsupportedError>(
        "det: it has derivatives up to order {}; for higher ones, use slogdet",
        most_cofactor_directions + 1);
  }
  return all[direction_count];
}

const Extension& det() {
  static const Extension op({
      .name = "tenfold.linalg.det",
      .shape = shapes::det,
      .cpu = det_kernel,
      .cuda = det_kernel,
      .jvp = det_jvp,
      .batch = over_batch,
  });
  return op;
}

const Extension& slogdet() {
  static const Extension op({
      .name = "tenfold.linalg.slogdet",
      .shape = shapes::slogdet,
      .cpu = slogdet_kernel,
      .cuda = slogdet_kernel,
      .jvp = slogdet_jvp,
      .batch = over_batch,
  });
  return op;
}

}  // namespace tenfold::linalg::ops
