#include <tenfold/tenfold.h>

#include <iostream>

namespace tn = tenfold;

tn::Tensor loss(const tn::Tensor& w, const tn::Tensor& x, const tn::Tensor& y) {
  return tn::mean(tn::square(w[0] * x + w[1] - y));
}

int main() {
  const tn::Tensor x = tn::linspace(-1.0, 1.0, 101);
  const tn::Tensor y = 3 * x + 2;
  tn::Tensor w = tn::zeros({2});
  std::cout << loss(w, x, y).item<double>() << '\n';  // op by op: 7.06

  const auto gradient = tn::jit(tn::grad(loss));  // in the first argument
  for (int i = 0; i < 100; ++i) w -= 0.5 * gradient(w, x, y);
  std::cout << w.item<double>({0}) << ' ' << w.item<double>({1}) << '\n';  // 3 2
}
