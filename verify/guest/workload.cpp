#include "verify/guest/workload.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>

#include "tenfold/tenfold.h"

namespace tenfold::guest {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

bool all_are(const Tensor& x, double expected) {
  return std::ranges::all_of(x.to_vector<double>(), [&](double v) { return v == expected; });
}

Tensor sum_of_cubes(const Tensor& x) { return sum(x * x * x); }

Tensor power_100(const Tensor& x) {
  Tensor y = x;
  for (int step = 1; step < 100; ++step) y = matmul(y, x);
  return y;
}

// Shared objects are made before `main`, since a fork is not safe in the middle of a host's own
// function-local static. They are never destroyed, since some tests exit while threads use them.
const auto& shared_function = *new auto(jit(grad(Function(sum_of_cubes))));
const auto& shared_dynamic = *new auto(jit(Function(sum_of_cubes), {.dynamic = true}));
const auto& shared_power = *new auto(jit(Function(power_100)));
const Tensor& shared_leaf = *new Tensor(ones({3}).requires_grad_());

}  // namespace

bool multiplies_matrices(int size) {
  const Tensor x = ones({200 + size, 200 + size});
  return all_are(matmul(x, x + 1), 2.0 * (200 + size));
}

bool differentiates(int size) {
  return all_are(vmap(grad(Function(sum_of_cubes)))(full({2, size}, 2.0)), 12);
}

bool uses_the_tape(int size) {
  const Tensor x = full({size}, 2.0).requires_grad_();
  sum_of_cubes(x).backward();
  return all_are(x.grad(), 12);
}

bool plans_an_einsum(int size) {
  const Tensor x = ones({size, size});
  return all_are(einsum("ij,jk,kl,li->", x, x, x, x), 1.0 * size * size * size * size);
}

bool makes_symbols(int size) {
  const Dim n = symbol("n" + std::to_string(size));
  return (n + size) * (n - size) == n * n - size * size;
}

bool compiles(int size) {
  return all_are(jit(grad(Function(sum_of_cubes)))(full({size}, 2.0)), 12);
}

bool compiles_a_parallel_kernel(int size) {
  // Each row is constant, so its softmax is 2⁻¹⁴, and the exponentials are kept between passes.
  const Tensor rows = reshape(arange(16 + size, float64), {-1, 1}) * ones({1 << 14});
  const auto f = jit(Function([](const Tensor& x) { return softmax(x) + x; }));
  return all_are(f(rows) - rows, 0x1p-14);
}

bool compiles_a_deep_kernel(int size) {
  const auto f = jit(Function([](const Tensor& x) {
    Tensor y = x;
    for (int step = 0; step < 90; ++step) y = y * x + 1;
    return y;
  }));
  return all_are(f(ones({size})), 91);
}

bool compiles_in_the_background(int size) {
  const auto f = jit(Function([](const Tensor& x) { return x * x - 1; }), {.background = true});
  const bool is_right_meanwhile = all_are(f(full({size}, 3.0)), 8);
  wait_for_compiles();
  return is_right_meanwhile && all_are(f(full({size}, 2.0)), 3);
}

bool traces_a_long_function(int size) {
  const Function f = [](const Tensor& x) {
    Tensor y = x;
    for (int step = 0; step < 1000; ++step) y = y + x;
    return y;
  };
  return all_are(checkpoint(f)(ones({size})), 1001);
}

bool runs_many_steps(int size) {
  return all_are(shared_power(full({1 << size, 1 << size}, 1.0 / (1 << size))), 1.0 / (1 << size));
}

bool calls_a_shared_function(int size) {
  return all_are(shared_function(full({2 + size % 3}, 1.0 * size)), 3.0 * size * size);
}

bool calls_a_dynamic_function(int size) {
  const Function f = shared_dynamic;
  return all_are(f(full({size}, 2.0)), 8.0 * size) && all_are(grad(f)(full({size}, 2.0)), 12);
}

bool runs_a_shared_executable(int size) {
  static const Executable executable = compile(
      Function([](const Tensor& x) { return sum(x / sum(x)); }), Spec{float64, {symbol("n")}});
  const std::vector<Tensor> arguments = {ones({1 << size})};
  return all_are(executable(arguments)[0], 1);
}

bool adds_to_a_shared_gradient(int size) {
  sum(shared_leaf * size).backward();
  const Tensor gradient = shared_leaf.grad();
  const auto first = gradient.item<double>({0});
  return first >= size && all_are(gradient, first);
}

std::vector<Work> light_work() {
  return {multiplies_matrices, differentiates, uses_the_tape,           plans_an_einsum,
          makes_symbols,       compiles,       calls_a_shared_function, adds_to_a_shared_gradient};
}

bool needs_the_compiler(Work work) { return work == compiles || work == calls_a_shared_function; }

ColdDiskCache::ColdDiskCache() : previous_(cache_dir()) {
  std::string name = std::filesystem::temp_directory_path() / "tenfold-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw FileError("cannot make a temporary folder");
  folder_ = name;
  set_cache_dir(folder_);
}

ColdDiskCache::~ColdDiskCache() {
  set_cache_dir(previous_);
  std::filesystem::remove_all(folder_);
}

std::vector<Tensor> sensitive_results() {
  const Function f = [](const Tensor& x) {
    const Tensor subnormal = x * std::numeric_limits<double>::denorm_min();
    const Tensor folded = full({}, 1.0) / 3 + full({}, 1e-310) * 1e308;
    return subnormal * 1e308 * 1e15 + sum(tanh(x / 7)) * folded + 1 / exp(x * 1e3);
  };
  const Tensor x = arange(70000, float64) / 3;
  const Tensor m = reshape(slice(x, {{0, 49}}), {7, 7});
  const Function roots = [](const Tensor& y) { return sum(sqrt(y - 5) / 0.3 + log(y)); };
  return {f(x), jit(f)(x), grad(roots)(m), jit(grad(roots))(m),
          einsum("ab,bc,cd,de,ef->af", m, m, m, m, m)};
}

bool have_equal_bits(const std::vector<Tensor>& a, const std::vector<Tensor>& b) {
  return std::ranges::equal(a, b, [](const Tensor& x, const Tensor& y) {
    const std::vector<double> left = x.to_vector<double>();
    const std::vector<double> right = y.to_vector<double>();
    return left.size() == right.size() &&
           std::memcmp(left.data(), right.data(), left.size() * sizeof(double)) == 0;
  });
}

}  // namespace tenfold::guest
