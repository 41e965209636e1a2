// The snippets of docs/shapes.md.

#include <tenfold/compile.h>
#include <tenfold/creation.h>
#include <tenfold/error.h>
#include <tenfold/operators.h>
#include <tenfold/reductions.h>
#include <tenfold/symbolic_ops.h>

#include <iostream>

namespace tn = tenfold;

int main() {
  const auto weighted = [](const tn::Tensor& x, const tn::Tensor& y) {
    const tn::Dim n = x.shape()[0];
    return tn::sum(tn::arange(n) * x * y) / n;
  };
  const auto compiled = tn::compile(weighted, tn::Spec{tn::float64, {tn::symbol("n")}},
                                    tn::Spec{tn::float64, {tn::symbol("m")}});
  std::cout << compiled(tn::ones({4}), tn::ones({4})).item<double>() << '\n';  // 1.5

  const auto dynamic = tn::jit(weighted, {.dynamic = true});
  std::cout << dynamic(tn::ones({9}), tn::ones({9})).item<double>() << '\n';  // 4

  try {
    compiled(tn::ones({3}), tn::ones({4}));
  } catch (const tn::ShapeError& error) {
    std::cout << error.what() << '\n';
  }
}
