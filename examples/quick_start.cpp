#include <tenfold/tenfold.h>

#include <iostream>

namespace tn = tenfold;

int main() {
  const tn::Tensor x = tn::tensor({1.0, 2.0, 3.0, 4.0, 5.0, 6.0}, {2, 3});
  const tn::Tensor w = tn::ones({3, 4});

  const auto loss = [](const tn::Tensor& weights, const tn::Tensor& inputs) {
    return tn::sum(tn::tanh(tn::einsum("bi,io->bo", inputs, weights) * 0.1));
  };
  std::cout << loss(w, x).item<double>() << '\n';  // op by op: 5.76879

  const auto step = tn::jit(tn::value_and_grad(loss));  // differentiated, then compiled
  const auto [value, dw] = step(w, x);
  std::cout << value.item<double>() << ' ' << dw.item<double>({0, 0}) << '\n';  // 5.76879 0.14344
}
