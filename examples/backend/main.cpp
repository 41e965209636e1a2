// For f(t) = sum(sin(t A x)), with A x = (3, 7), everything here has a closed form.

#include <tenfold/backend.h>
#include <tenfold/tenfold.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <optional>
#include <utility>

#include "board.h"

namespace tn = tenfold;

namespace {

int wrong = 0;

void check(const char* how, const tn::Tensor& value, tn::Device device, double exact) {
  const bool agrees = std::abs(value.item<double>() - exact) <= 1e-14 && value.device() == device;
  std::cout << how << ": " << value.item<double>() << (agrees ? "\n" : " is wrong\n");
  wrong += agrees ? 0 : 1;
}

void use(tn::Device device) {
  const tn::Tensor a = tn::tensor({1.0, 2.0, 3.0, 4.0}, {2, 2}).to(device);
  const tn::Tensor x = tn::ones({2}, tn::float64, device);
  const auto f = [&](const tn::Tensor& t) {
    return tn::sum(tn::sin(t * tn::einsum("ij,j->i", a, x)));
  };
  const auto thrice = [&](const tn::Tensor& t) {
    const auto add = [&](const tn::Tensor& total, std::nullopt_t) {
      return std::pair(total + f(t), std::nullopt);
    };
    return tn::scan(add, tn::zeros_like(t), std::nullopt, {.length = 3}).first;
  };
  const double value = std::sin(1.5) + std::sin(3.5);
  const double slope = 3 * std::cos(1.5) + 7 * std::cos(3.5);
  const tn::Tensor t = tn::scalar(0.5).to(device);

  check("eager", f(t), device, value);
  check("grad", tn::grad(f)(t), device, slope);
  check("vmap", tn::vmap(f)(tn::tensor({2.0, 0.5}).to(device))[1], device, value);
  check("scan", thrice(t), device, 3 * value);
  check("jit", tn::jit(tn::grad(f))(t), device, slope);

  const tn::Tensor leaf = tn::scalar(0.5).requires_grad_();
  f(leaf.to(device)).backward();
  check("tape", leaf.grad(), tn::cpu(), slope);

  try {
    tn::exp(t);
    ++wrong;
  } catch (const tn::UnsupportedError& error) {
    std::cout << "refused: " << error.what() << "\n";
  }
}

}  // namespace

int main() {
  try {
    const auto board = std::make_shared<Board>();
    const tn::Device device = tn::register_backend("board:0", board);
    const tn::Tensor two = tn::sum(tn::ones({2}, tn::float64, device));
    std::cout << "printed: " << two << "\n";  // tensor(2., dtype=float64, device=board:0)

    use(tn::parse_device("board:0"));
    std::cout << "bytes in use: " << board->bytes_in_use() << "\n";

    const tn::Device helped =
        tn::register_backend("board:1", std::make_shared<Board>(), {.by_way_of_cpu = true});
    check("by way of the cpu", tn::exp(two.to(helped)), helped, std::exp(2.0));
    return wrong == 0 ? 0 : 1;
  } catch (const tn::Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
