#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/ops/composed.h"
#include "extensions/linalg/ops/failures.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/ops/shapes.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

// Scaling and squaring with the Padé approximant of degree 13, as in Al-Mohy and Higham, "A new
// scaling and squaring algorithm for the matrix exponential" (2009).

namespace tenfold::linalg::ops {
namespace {

constexpr std::size_t degree = 13;
/// Within this radius the approximant and its derivative are exact in double precision.
constexpr double radius = 4.25;

constexpr std::array<double, degree + 1> coefficients = [] {
  std::array<double, degree + 1> c = {1};
  for (std::size_t j = 0; j < degree; ++j) {
    c[j + 1] =
        c[j] * static_cast<double>(degree - j) / static_cast<double>((2 * degree - j) * (j + 1));
  }
  return c;
}();

/// A matrix, and its derivative in one direction if that is wanted.
struct Dual {
  Tensor value, slope;
};

Dual operator+(const Dual& a, const Dual& b) {
  return {a.value + b.value, a.slope.defined() ? a.slope + b.slope : Tensor()};
}
Dual scaled(const Dual& a, const Operand& factor) {
  return {multiply(a.value, factor), a.slope.defined() ? multiply(a.slope, factor) : Tensor()};
}
Dual operator*(const Dual& a, const Dual& b) {
  return {matmul(a.value, b.value),
          a.slope.defined() ? matmul(a.slope, b.value) + matmul(a.value, b.slope) : Tensor()};
}

/// The base-2 logarithm of a bound on the k-th root of the norm of |a|ᵏ, for every k from 12. It
/// can be far below the norm of a, which would have a skewed matrix halved until its diagonal is
/// lost.
Tensor log_of_reach(const Tensor& a) {
  const Tensor sizes = astype(abs(a), float64);
  // This keeps the sums of a finite matrix finite.
  const double share = 1 / static_cast<double>(a.size(-1));
  Tensor row = sum(sizes * share, -2, {.keepdims = true});
  Tensor log_norm;
  Tensor reach;
  for (int power = 1; power <= 5; ++power) {
    const Tensor largest = maximum(max(row, -1, {true}), 0x1p-1000);
    const Tensor growth = log(largest) - std::log(share);
    log_norm = power == 1 ? growth : log_norm + growth;
    if (power >= 4) reach = power == 4 ? log_norm / 4 : maximum(reach, log_norm / 5);
    if (power < 5) row = matmul(row / largest * share, sizes);
  }
  return reach / std::log(2.0);
}

/// Of exp(a) - 1.
Dual approximant(const Dual& a) {
  const Dual a2 = a * a;
  const Dual a4 = a2 * a2;
  const Dual a6 = a4 * a2;
  const auto terms = [&](std::size_t first) {
    return scaled(a2, coefficients[first]) + scaled(a4, coefficients[first + 2]) +
           scaled(a6, coefficients[first + 4]);
  };
  // These lack their terms of degree 0.
  const auto part = [&](std::size_t parity) { return a6 * terms(8 + parity) + terms(2 + parity); };
  const Dual odd = a * part(1) + scaled(a, coefficients[1]);
  const Dual numerator = scaled(odd, 2);
  const Dual rest = part(0) + scaled(odd, -1);
  const Dual denominator = {rest.value + identity_like(a.value), rest.slope};
  const ExtensionAttributes lenient = {{"nan_on_failure", true}};
  const std::vector<Tensor> factors = lu()({denominator.value}, lenient);
  const auto divided = [&](const Tensor& b) {
    return lu_solve()({denominator.value, factors[0], factors[1], b}, lenient)[0];
  };
  // Pivoting mixes a row of slow rates with others, so a step of Jacobi's iteration restores it.
  const Tensor solved = divided(numerator.value);
  const Tensor value = where(sum(abs(rest.value), -1, {.keepdims = true}) < 0.5,
                             numerator.value - matmul(rest.value, solved), solved);
  if (!a.slope.defined()) return {value, {}};
  return {value, divided(numerator.slope - matmul(denominator.slope, value))};
}

/// An exponential whose diagonal is held both as it is and less 1. A stiff matrix is halved until
/// its slow rates would be rounded away beside 1, and those survive in the second form.
struct Exponential {
  Dual whole;
  Tensor excess;
};

Exponential squared(const Exponential& x) {
  const Tensor is_diagonal = astype(identity_like(x.whole.value), bool_);
  const Tensor rest = where(is_diagonal, 0, x.whole.value);
  const Dual square = x.whole * x.whole;
  const Tensor direct = diagonal_of(square.value);
  const Tensor excess = x.excess * (x.excess + 2) + sum(rest * matrix_transpose(rest), -1);
  const Tensor is_near_one = abs(excess) < 0.5;
  const Tensor better = expand_dims(where(is_near_one, excess + 1, direct), -1);
  return {{where(is_diagonal, better, square.value), square.slope},
          where(is_near_one, excess, direct - 1)};
}

/// Each matrix is halved as often as it alone needs, so the rest of the batch does not affect it.
void kernel(const BufferContext& context) {
  const Tensor a = context.operand_tensor(0);
  if (a.size() == 0) return;
  const Tensor reaches = log_of_reach(a);
  std::vector<double> halvings = reaches.to_vector<double>();
  std::vector<double> scales(halvings.size());
  for (std::size_t i = 0; i < halvings.size(); ++i) {
    const bool is_finite = std::isfinite(halvings[i]);
    if (!is_finite && !context.attribute("nan_on_failure", false)) {
      throw_failure(context, Outcome::NotFinite, static_cast<std::int64_t>(i));
    }
    halvings[i] = is_finite ? std::max(0.0, std::ceil(halvings[i] - std::log2(radius))) : 0;
    scales[i] = is_finite ? std::ldexp(1.0, -static_cast<int>(halvings[i])) : NAN;
  }
  const auto for_each_matrix = [&](const std::vector<double>& values) {
    return astype(tensor(values, reaches.shape()), real_dtype(a.dtype())).to(a.device());
  };
  const bool has_direction = context.operand_count() == 2;
  const Dual start = approximant(
      scaled({a, has_direction ? context.operand_tensor(1) : Tensor()}, for_each_matrix(scales)));
  Exponential result = {{start.value + identity_like(a), start.slope}, diagonal_of(start.value)};
  const auto [fewest, most] = std::ranges::minmax(halvings);
  for (int done = 0; done < most; ++done) {
    Exponential square = squared(result);
    if (done >= fewest) {
      const Tensor goes_on = for_each_matrix(halvings) > done;
      square.whole = {
          where(goes_on, square.whole.value, result.whole.value),
          has_direction ? where(goes_on, square.whole.slope, result.whole.slope) : Tensor()};
    }
    result = square;
  }
  context.set_result(0, has_direction ? result.whole.slope : result.whole.value);
}

std::vector<Tensor> expm_jvp(const JvpContext& context) {
  return expm_derivative()({context.operand(0), context.tangent(0)}, context.attributes());
}

/// The derivative in the direction e is the upper right block of exp([[a, e], [0, a]]).
std::vector<Tensor> derivative_jvp(const JvpContext& context) {
  const Tensor& a = context.operand(0);
  const Tensor& da = context.tangent(0);
  const Tensor& de = context.tangent(1);
  const Tensor along = de.defined() ? context.op()({a, de}, context.attributes())[0] : Tensor();
  if (!da.defined()) return {along};

  const Dim n = row_count(a);
  const auto block = [&](const Tensor& x, Dim top, Dim left) {
    auto widths = InlineVector<PadWidth>::filled(x.shape().size(), {});
    widths[widths.size() - 2] = {top, n - top};
    widths.back() = {left, n - left};
    return pad(x, widths);
  };
  // A long direction would add halvings that a does not need.
  const Tensor size = stop_gradient(sum(abs(context.operand(1)), {-2, -1}, {.keepdims = true}));
  const Tensor scale = where(size > 0, size, 1);
  const Tensor whole =
      context.op()({block(a, 0, 0) + block(context.operand(1) / scale, 0, n) + block(a, n, n),
                    block(da, 0, 0) + block(da, n, n)},
                   context.attributes().with("nan_on_failure", true))[0];
  const Tensor across = columns_from(first_rows(whole, n), n) * scale;
  return {along.defined() ? along + across : across};
}

std::vector<Tensor> derivative_transpose(const TransposeContext& context) {
  return {Tensor(), context.op()({adjoint(context.operand(0)), context.cotangent(0)},
                                 context.attributes())[0]};
}

}  // namespace

const Extension& expm() {
  static const Extension op({
      .name = "tenfold.linalg.expm",
      .shape = [](const ShapeContext& context) { return shapes::square(context, 1); },
      .cpu = kernel,
      .cuda = kernel,
      .jvp = expm_jvp,
      .batch = over_batch,
  });
  return op;
}

const Extension& expm_derivative() {
  static const Extension op({
      .name = "tenfold.linalg.expm_derivative",
      .shape = [](const ShapeContext& context) { return shapes::square(context, 2); },
      .cpu = kernel,
      .cuda = kernel,
      .linear = {{1}},
      .jvp = derivative_jvp,
      .transpose = derivative_transpose,
      .batch = over_batch,
  });
  return op;
}

}  // namespace tenfold::linalg::ops
