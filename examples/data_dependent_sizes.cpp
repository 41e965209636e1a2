// Keeps as many of some descending weights as are above a cutoff, with one compile for every count.

#include <iostream>

#include <tenfold/tenfold.h>

namespace tn = tenfold;

int main() {
  const auto kept = tn::jit([](const tn::Tensor& weights, const tn::Tensor& cutoff) {
    const tn::Tensor large = tn::dynamic_truncate(weights, 0, tn::sum(weights > cutoff));
    return large / tn::sum(large);
  });
  const tn::Tensor weights = tn::tensor({6.0, 2.0, 1.0, 0.5}, {4});
  std::cout << kept(weights, tn::scalar(1.5)).shape() << '\n';   // [2]
  std::cout << kept(weights, tn::scalar(0.75)).shape() << '\n';  // [3]

  const auto first = [&](const tn::Tensor& x) {
    const tn::Tensor shares = kept(x, tn::scalar(1.5));
    return tn::pad_to_match(shares, x, 0)[0] * tn::shape_of(shares, 0);
  };
  // The derivative of 2a / (a + b) by b, at 6 and 2, is -3/16.
  std::cout << tn::grad(first)(weights)[1].item<double>() << '\n';
}
