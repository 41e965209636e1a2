#include <tenfold/tenfold.h>

#include <iostream>

namespace tn = tenfold;

int main() {
  const auto energy = tn::jit([](const tn::Tensor& x) {
    const tn::Tensor product = tn::einsum("ij,jk->ik", x, x);
    return tn::sum(product * product + 1);
  });
  std::cout << energy(tn::ones({100, 100})).item<double>() - 1e8 << '\n';
}
