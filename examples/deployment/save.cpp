// Saves a function's value and gradient for run_saved, and its graph beside that.

#include <tenfold/save_executable.h>
#include <tenfold/tenfold.h>
#include <tenfold/trace_graph.h>

#include <cstdio>
#include <exception>
#include <string>

namespace tn = tenfold;

namespace {

tn::Tensor energy(const tn::Tensor& x) { return tn::sum(x * x * x); }

void save(const std::string& path) {
  const tn::Spec vector{tn::float64, {tn::symbol("n")}};
  const auto step = tn::compile(tn::value_and_grad(energy), vector);
  tn::save_executable(path, step, {.targets = {"baseline", "avx2"}});
}

tn::Executable by_way_of_a_graph(const std::string& path) {
  tn::save_graph(path, tn::trace_graph(energy, tn::Spec{tn::float64, {tn::symbol("n")}}));
  const tn::TracedGraph graph = tn::load_graph(path);
  return tn::compile_graph(graph);
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) {
    std::fputs("usage: save FILE\n", stderr);
    return 1;
  }
  const std::string path = words[1];
  save(path);
  const tn::Executable compiled = by_way_of_a_graph(path + ".graph");
  std::printf("%g\n", compiled(tn::tensor({1.0, 2.0, 3.0}))[0].item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
