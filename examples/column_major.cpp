// The snippet for Eigen's users in docs/coming-from.md.

#include <tenfold/creation.h>
#include <tenfold/linalg.h>
#include <tenfold/outputs.h>

#include <iostream>
#include <vector>

namespace tn = tenfold;

int main() {
  const std::vector<double> m{2, 0, 1, 4};  // m.data() of the MatrixXd {{2, 1}, {0, 4}}
  const tn::Tensor a = tn::borrow(m.data(), {2, 2}, tn::Order::ColumnMajor);

  std::vector<double> inverse(4);
  tn::copy_into(tn::Output(inverse.data(), {2, 2}, tn::Order::ColumnMajor), tn::linalg::inv(a));
  std::cout << inverse[2] << '\n';  // row 0, column 1: -0.125
}
