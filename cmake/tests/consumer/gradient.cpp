// The program that defines the C++ interface. Its test checks the numbers that it prints.

#include <tenfold/tenfold.h>  // find_package(tenfold), target tenfold::tenfold

#include <cstdio>
#include <vector>

namespace tn = tenfold;

int main() {
  // clang-format off
  tn::Tensor x = tn::tensor({1.0, 2.0, 3.0, 4.0, 5.0, 6.0}, {2, 3});   // copied, row-major
  tn::Tensor w = tn::ones({3, 4}, tn::float64);

  auto loss = [](const tn::Tensor& w, const tn::Tensor& x) {
    return tn::sum(tn::tanh(tn::einsum("bi,io->bo", x, w) * 0.1));
  };
  double now = loss(w, x).item<double>();                  // eager
  auto step = tn::jit(tn::value_and_grad(loss));           // traced, differentiated, compiled
  auto [value, dw] = step(w, x);
  std::vector<double> flat = dw.to_vector<double>();
  // clang-format on

  std::printf("%.17g %.17g", now, value.item<double>());
  for (const double element : flat) std::printf(" %.17g", element);
  std::printf("\n");
}
