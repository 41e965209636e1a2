// Runs a saved function of one float64 vector, and prints a line for each of its results. It links
// tenfold::runtime and nothing else.

#include <tenfold/creation.h>
#include <tenfold/load_executable.h>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace tn = tenfold;

namespace {

std::vector<tn::Tensor> run(const std::string& path, const std::vector<double>& numbers) {
  const tn::Executable function = tn::load_executable(path);
  const tn::Tensor x = tn::tensor(numbers).to(function.device());
  return function(x);
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2) {
    std::fputs("usage: run_saved FILE [NUMBER...]\n", stderr);
    return 1;
  }
  std::vector<double> numbers;
  for (int i = 2; i < count; ++i) numbers.push_back(std::stod(words[i]));
  for (const tn::Tensor& result : run(words[1], numbers)) {
    for (const double value : result.to_vector<double>()) std::printf("%.17g ", value);
    std::puts("");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
