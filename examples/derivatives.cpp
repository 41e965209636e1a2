// The manual's snippets on derivatives, the tape and control flow.

#include <tenfold/tenfold.h>

#include <iostream>
#include <optional>
#include <tuple>
#include <utility>

namespace tn = tenfold;

struct Line {
  tn::Tensor slope;
  tn::Tensor intercept;
};
template <>
inline constexpr auto tenfold::tree_members<Line> = std::tuple(&Line::slope, &Line::intercept);

void gradients() {
  const auto f = [](const tn::Tensor& x, const tn::Tensor& a) { return a * x * x * x; };
  std::cout << tn::grad(f)(2.0, 0.5).item<double>() << '\n';            // 6
  std::cout << tn::grad(tn::grad(f))(3.0, 0.5).item<double>() << '\n';  // 9

  const auto [dx, da] = tn::jit(tn::grad<0, 1>(f))(2.0, 0.5);
  std::cout << dx.item<double>() << ' ' << da.item<double>() << '\n';  // 6 8
}

void structs_and_auxiliary_outputs() {
  const auto loss = [](const Line& line, const tn::Tensor& x, const tn::Tensor& y) {
    const tn::Tensor errors = line.slope * x + line.intercept - y;
    return tn::WithAux{tn::sum(errors * errors), tn::max(tn::abs(errors))};
  };
  const Line line{tn::scalar(1.0), tn::scalar(0.0)};
  const auto [result, gradient] =
      tn::value_and_grad(loss)(line, tn::tensor({1.0, 2.0}), tn::tensor({2.0, 4.0}));
  std::cout << result.value.item<double>() << ' ' << result.aux.item<double>() << '\n';  // 5 2
  std::cout << gradient.slope.item<double>() << '\n';                                    // -10

  const auto descend = [](const tn::Tensor& p, const tn::Tensor& g) { return p - 0.1 * g; };
  const Line better = tn::tree_map(descend, line, gradient);
  std::cout << better.slope.item<double>() << '\n';  // 2
}

void products_and_jacobians() {
  const auto f = [](const tn::Tensor& x) { return x * tn::sum(x); };
  const tn::Tensor x = tn::tensor({1.0, 2.0});
  const tn::Tensor first = tn::tensor({1.0, 0.0});
  std::cout << tn::jacfwd(f)(x).item<double>({0, 0}) << '\n';  // 4, of [[4, 1], [2, 5]]

  const auto [y, column] = tn::jvp(f, x, first);
  std::cout << column.item<double>({1}) << '\n';  // 2

  const auto [same_y, pullback] = tn::vjp(f, x);
  std::cout << pullback(first).item<double>({1}) << '\n';  // 1
}

void batching() {
  const auto loss = [](const tn::Tensor& w, const tn::Tensor& x) {
    return tn::square(tn::sum(w * x));
  };
  const auto for_each_example = tn::vmap(tn::grad(loss), {.in_axes = {std::nullopt, 0}});
  std::cout << for_each_example(tn::ones({3}), tn::ones({100, 3})).shape() << '\n';  // [100, 3]
}

void custom_rules() {
  const auto log1pexp =
      tn::custom_jvp([](const tn::Tensor& x) { return tn::log1p(tn::exp(x)); },
                     [](const tn::Tensor& x, const tn::Tensor& dx) {
                       return std::pair(tn::log1p(tn::exp(x)), tn::sigmoid(x) * dx);
                     });
  tn::gradcheck(log1pexp, tn::tensor({-1.0, 2.0}));                // throws if the rule is wrong
  std::cout << tn::grad(log1pexp)(1000.0).item<double>() << '\n';  // 1

  const auto clip_gradient = tn::custom_vjp(
      [](const tn::Tensor& x, double /*limit*/) { return x; },
      [](const tn::Tensor& x, double limit) { return std::pair(x, limit); },
      [](double limit, const tn::Tensor& cotangent) { return tn::clip(cotangent, -limit, limit); });
  const auto steep = [&](const tn::Tensor& x) { return 100 * clip_gradient(x, 3.0); };
  std::cout << tn::grad(steep)(1.0).item<double>() << '\n';  // 3
}

void tape() {
  tn::Tensor w = tn::tensor({1.0, 2.0}).requires_grad_();
  tn::sum(w * w).backward();
  {
    const auto paused = tn::no_grad();
    w -= 0.25 * w.grad();
  }
  w.clear_grad();
  std::cout << w.item<double>({0}) << ' ' << w.item<double>({1}) << '\n';  // 0.5 1
}

void control_flow() {
  const auto ramp = [](const tn::Tensor& x) {
    return tn::cond(x > 0, [&] { return x * x; }, [&] { return -x; });
  };
  std::cout << tn::jit(tn::grad(ramp))(3.0).item<double>() << '\n';  // 6

  const auto root = [](const tn::Tensor& a) {
    return tn::while_loop([&](const tn::Tensor& x) { return tn::abs(x * x - a) > 1e-12; },
                          [&](const tn::Tensor& x) { return (x + a / x) / 2; }, a);
  };
  std::cout << tn::jvp(root, 4.0, 1.0).second.item<double>() << '\n';  // 0.25

  const auto horner = [](const tn::Tensor& x, const tn::Tensor& coefficients) {
    const auto step = [&](const tn::Tensor& total, const tn::Tensor& coefficient) {
      return std::pair(total * x + coefficient, std::nullopt);
    };
    return tn::scan(step, 0.0, coefficients).first;
  };
  std::cout << tn::grad(horner)(2.0, tn::tensor({1.0, 2.0, 3.0})).item<double>() << '\n';  // 6
}

void printing() {
  const auto f = [](const tn::Tensor& x) { return tn::sum(tn::sin(x)); };
  std::cout << tn::graph_of(tn::grad(tn::checkpoint(f)), tn::ones({3}));
}

int main() {
  gradients();
  structs_and_auxiliary_outputs();
  products_and_jacobians();
  batching();
  custom_rules();
  tape();
  control_flow();
  printing();
}
