// The snippets of docs/cpp.md.

#include <tenfold/tenfold.h>

#include <iostream>
#include <tuple>
#include <vector>

namespace tn = tenfold;

struct Layer {
  tn::Tensor weight;
  tn::Tensor bias;
};
template <>
inline constexpr auto tenfold::tree_members<Layer> = std::tuple(&Layer::weight, &Layer::bias);

void tensors() {
  const std::vector<double> memory{1, 4, 2, 5, 3, 6};
  const tn::Tensor a = tn::borrow(memory.data(), {2, 3}, tn::Order::ColumnMajor);  // no copy
  std::cout << a.item<double>({1, -1}) << '\n';                                    // 6

  const tn::Tensor columns = tn::sum(a, 0, {.keepdims = true});
  std::cout << columns.to_vector<double>().back() << '\n';  // 9

  const tn::Tensor corners = a[{tn::ellipsis, tn::Slice{.step = 2}}];  // a[..., ::2], a view
  const tn::Tensor changed = corners.at({0, 0}).set(-1);
  std::cout << tn::sum(changed).item<double>() << '\n';  // 12
}

void compiling() {
  const auto forward = [](const Layer& layer, const tn::Tensor& x, const tn::Tensor& gain) {
    return tn::maximum(tn::matmul(x, layer.weight) + layer.bias, 0) * gain;
  };
  const auto compiled = tn::jit(forward);
  const Layer layer{tn::eye(2), tn::ones({2})};
  const tn::Tensor y = compiled(layer, tn::tensor({1.0, 2.0}), 2.0);
  std::cout << y.item<double>({0}) << ' ' << y.item<double>({1}) << '\n';  // 4 6

  const auto softmax = [](const tn::Tensor& x) { return tn::softmax(x); };
  std::cout << tn::explain(softmax, tn::ones({64, 1000})).kernels.size() << '\n';  // 1
}

int main() {
  tensors();
  compiling();
}
