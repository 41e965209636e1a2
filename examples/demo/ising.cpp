#include "ising.h"

#include <tenfold/tenfold.h>

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace tn = tenfold;

namespace {

/// A bond's weight exp(β s s') is the sum over k of half[s, k] half[s', k]. A site sums over its
/// spin the halves of its four bonds.
tn::Tensor site_tensor(const tn::Tensor& beta) {
  const tn::Tensor signs = tn::tensor({1.0, -1.0});
  const tn::Tensor cosh_and_sinh = (tn::exp(beta) + signs * tn::exp(-beta)) / 2;
  const tn::Tensor half = tn::tensor({1.0, 1.0, 1.0, -1.0}, {2, 2}) * tn::sqrt(cosh_and_sinh);
  return tn::einsum("sl,sr,su,sd->lrud", half, half, half, half);
}

tn::EinsumEquation torus(int side) {
  const auto right_of = [side](int row, int column) { return 2 * (row * side + column); };
  const auto below = [&](int row, int column) { return right_of(row, column) + 1; };
  const auto before = [side](int index) { return (index + side - 1) % side; };
  std::vector<tn::EinsumEquation::Labels> bonds;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      bonds.push_back({right_of(row, before(column)), right_of(row, column),
                       below(before(row), column), below(row, column)});
    }
  }
  return tn::EinsumEquation::from_labels(bonds, {});
}

}  // namespace

tn::Tensor ising_log_partition(const tn::Tensor& beta, int side) {
  const std::vector<tn::Tensor> sites(side * side, site_tensor(beta));
  return tn::log(tn::einsum(torus(side), sites)) / (side * side);
}

double exact_ising_log_partition(double beta, int side) {
  const double sinh = std::sinh(2 * beta);
  const double cosh = std::cosh(2 * beta);
  // One pair of products runs over the even modes, and one over the odd.
  std::array cosh_products = {1.0, 1.0};
  std::array sinh_products = {1.0, 1.0};
  for (int mode = 0; mode < 2 * side; ++mode) {
    // Mode 0 changes sign at the critical point, which acosh would lose.
    const double gamma =
        mode == 0 ? 2 * beta + std::log(std::tanh(beta))
                  : std::acosh(cosh * cosh / sinh - std::cos(std::numbers::pi * mode / side));
    cosh_products[mode % 2] *= 2 * std::cosh(side * gamma / 2);
    sinh_products[mode % 2] *= 2 * std::sinh(side * gamma / 2);
  }
  const double sum = cosh_products[0] + cosh_products[1] + sinh_products[0] + sinh_products[1];
  return std::log(2 * sinh) / 2 + std::log(sum / 2) / (side * side);
}
