// Two-site DMRG with bonds that grow as far as the state needs.
//
// The state of a spin chain is a product of tensors, one for each site. A step finds the best two
// neighbours by Lanczos's method, and splits them by an SVD that is cut at a discarded weight. So
// shapes change at every step, yet the step is compiled once, for bonds of any size. This program
// fails if it misses the exact energies, or compiles anything after its first step.

#include <tenfold/tenfold.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

namespace tn = tenfold;

namespace {

/// The Hamiltonian is a product of one operator w[left, right, out, in] for each site, which starts
/// at the first value of its bond and ends at the last.
struct Chain {
  tn::Tensor w;
  /// Each is [left, spin, right].
  std::vector<tn::Tensor> sites;
};

struct Coupling {
  tn::Tensor left, right;
};

/// For the sum of `field` on each site and of the couplings on each bond.
tn::Tensor site_operator(const tn::Tensor& field, const std::vector<Coupling>& couplings) {
  const std::int64_t last = std::ssize(couplings) + 1;
  tn::Tensor w = tn::zeros({last + 1, last + 1, 2, 2});
  w.assign({0, 0}, tn::eye(2));
  w.assign({last, last}, tn::eye(2));
  w.assign({0, last}, field);
  for (std::int64_t i = 1; i < last; ++i) {
    w.assign({0, i}, couplings[i - 1].left);
    w.assign({i, last}, couplings[i - 1].right);
  }
  return w;
}

tn::Tensor spin_matrix(double a, double b, double c, double d) {
  return tn::tensor({a, b, c, d}, {2, 2});
}

/// H = -Σ ZZ - h Σ X.
tn::Tensor ising(const tn::Tensor& h) {
  const tn::Tensor z = spin_matrix(1, 0, 0, -1);
  return site_operator(-h * spin_matrix(0, 1, 1, 0), {{-z, z}});
}

/// H = Σ S·S.
tn::Tensor heisenberg() {
  const tn::Tensor z = spin_matrix(0.5, 0, 0, -0.5);
  const tn::Tensor up = spin_matrix(0, 1, 0, 0);
  const tn::Tensor down = spin_matrix(0, 0, 1, 0);
  return site_operator(tn::zeros({2, 2}), {{z, z}, {up / 2, down}, {down / 2, up}});
}

/// A block [bra, operator, ket] is ⟨H⟩ over all the sites on one side. This one has none yet.
tn::Tensor end_block(const tn::Tensor& w, std::int64_t state) {
  return tn::reshape(tn::eye(w.shape()[0])[state], {1, -1, 1});
}

tn::Tensor grown(const tn::Tensor& block, const tn::Tensor& site, const tn::Tensor& w) {
  return tn::einsum("avc,asb,vwst,ctd->bwd", block, site, w, site);
}

/// Gives the two new sites, the left block with the first of them, the energy and the lost weight.
std::array<tn::Tensor, 5> step(const tn::Tensor& left, const tn::Tensor& first,
                               const tn::Tensor& second, const tn::Tensor& right,
                               const tn::Tensor& w) {
  const auto hamiltonian = [&](const tn::Tensor& pair) {
    return tn::einsum("auc,uvsp,vwtq,bwd,cpqd->astb", left, w, w, right, pair);
  };
  const auto [energy, pair] =
      tn::linalg::lanczos(hamiltonian, tn::tensordot(first, second, 1), {.basis_size = 12});
  const auto [u, s, vh, lost] =
      tn::linalg::tensor_svd(pair, {0, 1}, {.max_rank = 64, .max_discarded_weight = 1e-16});
  return {u, tn::expand_dims(s, {1, 2}) * vh, grown(left, u, w), energy, lost};
}

auto compiled_step() {
  const auto spec = [](const tn::Shape& shape) { return tn::Spec{tn::float64, shape}; };
  const tn::Dim left = tn::symbol("left");
  const tn::Dim middle = tn::symbol("middle");
  const tn::Dim right = tn::symbol("right");
  const tn::Dim terms = tn::symbol("terms");
  return tn::compile(
      step, spec({left, terms, left}), spec({left, 2, middle}), spec({middle, 2, right}),
      spec({right, terms, right}), spec({terms, terms, 2, 2}),
      tn::CompileOptions{.hints = {{"left", 32}, {"middle", 32}, {"right", 32}, {"terms", 4}}});
}

/// Turns the chain round, so that every sweep can go from left to right.
void mirror(Chain& chain) {
  std::ranges::reverse(chain.sites);
  for (tn::Tensor& site : chain.sites) site = tn::permute_dims(site, {2, 1, 0});
  chain.w = tn::permute_dims(chain.w, {1, 0, 2, 3});
}

/// Sweeps there and back, from a product state, until the energy stops falling.
double minimise(const decltype(compiled_step())& improve, Chain& chain) {
  const std::size_t n = chain.sites.size();
  // Block i holds the sites before i while the sweep has passed them, and else those from i on.
  std::vector<tn::Tensor> blocks(n + 1, end_block(chain.w, -1));
  blocks[0] = end_block(chain.w, 0);
  const tn::Tensor mirrored = tn::permute_dims(chain.w, {1, 0, 2, 3});
  for (std::size_t i = n - 1; i > 0; --i) {
    blocks[i] = grown(blocks[i + 1], chain.sites[i], mirrored);
  }
  double energy = 0;
  for (int sweep = 1; sweep <= 40; ++sweep) {
    const double before = energy;
    double most_lost = 0;
    std::int64_t widest = 0;
    for (std::size_t i = 0; i + 1 < n; ++i) {
      const auto [first, second, block, value, lost] =
          improve(blocks[i], chain.sites[i], chain.sites[i + 1], blocks[i + 2], chain.w);
      chain.sites[i] = first;
      chain.sites[i + 1] = second;
      blocks[i + 1] = block;
      energy = value.item<double>();
      most_lost = std::max(most_lost, lost.item<double>());
      widest = std::max(widest, first.size(2));
    }
    std::printf("  sweep %2d: energy %.13f, bonds up to %2d, discarded weight up to %.0e\n", sweep,
                energy, static_cast<int>(widest), most_lost);
    std::fflush(stdout);
    mirror(chain);
    std::ranges::reverse(blocks);
    if (sweep % 2 == 0 && before - energy < 1e-12) break;
  }
  return energy;
}

tn::Tensor expectation(const std::vector<tn::Tensor>& sites, const tn::Tensor& w) {
  tn::Tensor block = end_block(w, 0);
  for (const tn::Tensor& site : sites) block = grown(block, site, w);
  return tn::sum(block * end_block(w, -1));
}

bool report(const char* name, double found, double exact, double allowed) {
  const double error = std::abs(found - exact);
  std::printf("  %s = %.13f, exactly %.13f, error %.1e\n", name, found, exact, error);
  return error <= allowed;
}

std::int64_t kernels_sought() {
  const tn::CacheStatistics kernels = tn::cache_statistics(tn::Cache::Kernels);
  return static_cast<std::int64_t>(kernels.hits + kernels.misses);
}

}  // namespace

int main() try {
  std::puts("Compiling the step");
  std::fflush(stdout);
  const auto improve = compiled_step();
  const std::int64_t at_first = kernels_sought();

  std::puts("The critical Ising chain of 32 sites");
  const tn::Tensor along_x = tn::full({1, 2, 1}, std::sqrt(0.5));
  Chain critical = {ising(tn::scalar(1.0)), std::vector(32, along_x)};
  bool is_right = report("E", minimise(improve, critical), -40.3843131612185, 1e-11);
  // The energy is stationary in the state, so only H need be differentiated.
  const auto energy = [&](const tn::Tensor& h) { return expectation(critical.sites, ising(h)); };
  is_right &= report("dE/dh", tn::grad(energy)(1.0).item<double>(), -21.683831023736, 1e-8);

  std::puts("The Heisenberg chain of 10 sites");
  Chain antiferromagnet = {heisenberg(), {}};
  for (int i = 0; i < 10; ++i) {
    antiferromagnet.sites.push_back(tn::reshape(tn::eye(2)[i % 2], {1, 2, 1}));
  }
  is_right &= report("E", minimise(improve, antiferromagnet), -4.25803520728289, 1e-12);

  const std::int64_t later = kernels_sought() - at_first;
  std::printf("The step has %d kernels, and the sweeps needed %d more\n",
              static_cast<int>(at_first), static_cast<int>(later));
  is_right &= at_first > 0 && later == 0;
  std::puts(is_right ? "All is as expected." : "Something is WRONG.");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_dmrg: %s\n", error.what());
  return EXIT_FAILURE;
}
