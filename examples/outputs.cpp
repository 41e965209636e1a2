// The snippet on outputs of docs/embedding.md.

#include <tenfold/contraction.h>
#include <tenfold/creation.h>
#include <tenfold/operators.h>
#include <tenfold/outputs.h>

#include <iostream>
#include <vector>

namespace tn = tenfold;

int main() {
  const tn::Tensor a = tn::tensor({1.0, 2.0, 3.0, 4.0}, {2, 2});
  std::vector<double> memory{1, 1, 1, 1};
  const tn::Output c(memory.data(), {2, 2}, tn::Order::ColumnMajor);
  tn::compute_into(c, [&] { return tn::matmul(a, a); }, {.alpha = 2, .beta = 1});  // c += 2 a a
  std::cout << memory[1] << '\n';                                                  // 31

  tn::Tensor y = tn::zeros({2, 2});
  tn::compute_into(y, [&] { return a * a; });     // reuses the buffer of y
  tn::copy_into(y, a, {.alpha = -1, .beta = 1});  // y -= a
  std::cout << y.item<double>({1, 1}) << '\n';    // 12
}
