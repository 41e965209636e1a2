// Differentiable tensor renormalisation (Liao et al., PRX 9, 031041).
//
// The partition function Z of the 2D Ising model is a square network of equal tensors. Each step of
// Levin and Nave's method halves their number with truncated SVDs. The energy and the specific heat
// are the first and second derivatives of ln Z through all the steps, in which the model's
// symmetries tie singular values. This program fails if it misses the exact results.

#include <tenfold/tenfold.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <utility>

namespace tn = tenfold;

namespace {

constexpr double beta = 0.4;
constexpr std::int64_t bond_dimension = 16;

/// One site, with axes up, left, down and right. A bond's weight exp(β s s') is Σ w[s, i] w[s', i].
tn::Tensor site_tensor(const tn::Tensor& coupling) {
  const tn::Tensor signs = tn::tensor({1.0, 1.0, 1.0, -1.0}, {2, 2});
  const tn::Tensor sides = tn::stack({tn::exp(coupling), tn::exp(-coupling)});
  const tn::Tensor w = signs * tn::sqrt(tn::matmul(signs, sides) / 2);
  return tn::einsum("su,sl,sd,sr->uldr", w, w, w, w);
}

/// Two tensors of three axes, whose product is nearly `site`.
std::pair<tn::Tensor, tn::Tensor> split(const tn::Tensor& site, const tn::AxisList& left) {
  // The weight drops values of zero, at which the square root has no derivative.
  const auto [u, s, vh, discarded] = tn::linalg::tensor_svd(
      site, left, {.max_rank = bond_dimension, .max_discarded_weight = 1e-24, .broadening = 1e-9});
  const tn::Tensor root = tn::sqrt(s);
  return {u * root, tn::expand_dims(root, {1, 2}) * vh};
}

/// One tensor for every two sites, on a lattice that is turned by 45°.
tn::Tensor coarser(const tn::Tensor& site) {
  const auto [up_left, down_right] = split(site, {0, 1});
  const auto [left_down, up_right] = split(site, {1, 2});
  return tn::einsum("lwx,xyu,yzr,dwz->uldr", down_right, left_down, up_left, up_right);
}

/// ln Z for each site of a torus, which is 2 × 2 after the steps.
tn::Tensor log_partition(const tn::Tensor& coupling, int steps) {
  tn::Tensor site = site_tensor(coupling);
  tn::Tensor total = tn::scalar(0.0);
  for (int step = 0; step < steps; ++step) {
    const tn::Tensor size = tn::sqrt(tn::sum_squares(site));
    total = total + tn::log(size) / std::ldexp(1.0, step);
    site = coarser(site / size);
    std::fputc('.', stderr);
  }
  std::fputc('\n', stderr);
  const tn::Tensor z = tn::einsum("aebf,cfde,bgah,dhcg->", site, site, site, site);
  return total + tn::log(z) / std::ldexp(4.0, steps);
}

using Three = std::array<double, 3>;

bool report(const char* title, int steps, const Three& exact, const Three& allowed) {
  std::printf("%s\n", title);
  std::fflush(stdout);
  const auto at = [steps](const tn::Tensor& coupling) { return log_partition(coupling, steps); };
  const auto [values, slopes] = tn::jvp(tn::value_and_grad(at), beta, 1.0);
  const std::array names = {"ln Z", "energy", "specific heat"};
  const Three found = {values.first.item<double>(), -values.second.item<double>(),
                       beta * beta * slopes.second.item<double>()};
  bool is_right = true;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const double error = std::abs(found[i] - exact[i]);
    std::printf("  %-13s %18.15f, exactly %18.15f, error %.1e\n", names[i], found[i], exact[i],
                error);
    is_right &= error <= allowed[i];
  }
  return is_right;
}

}  // namespace

int main() try {
  // Two steps truncate nothing but zeros.
  bool is_right =
      report("A 4 × 4 torus, against the sum over its states", 2,
             {0.910068313990253, -1.37911648225935, 0.812515229440458}, {1e-13, 1e-12, 1e-11});
  is_right &= report("Twenty steps, against Onsager's infinite lattice", 20,
                     {0.879363820774948, -1.10607920374579, 0.861698356830764}, {2e-6, 1e-4, 1e-3});
  std::puts(is_right ? "All is as expected." : "Something is WRONG.");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_tensor_renormalisation: %s\n", error.what());
  return EXIT_FAILURE;
}
