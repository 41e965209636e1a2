#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/src/core/fail.h"
#include "tenfold/einsum.h"

namespace tenfold {
namespace {

int operand_count(const EinsumPath& path) {
  int count = 1;
  for (const std::vector<int>& step : path) count += static_cast<int>(step.size()) - 1;
  return count;
}

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result;
}

}  // namespace

std::string to_string(const EinsumPlan& plan) {
  std::string text =
      fmt::format("{:.6g} flops, largest result {:.6g} elements", plan.flops, plan.peak_size);
  if (!plan.sliced.empty()) {
    text += fmt::format(", in {:.6g} slices of {}", plan.slices, list_to_string(plan.sliced));
  }
  text += fmt::format("\n{:<14}{:>13}{:>13}  equation", "operands", "flops", "size");
  for (std::size_t i = 0; i < std::min(plan.path.size(), plan.steps.size()); ++i) {
    const EinsumPlan::Step& step = plan.steps[i];
    text += fmt::format("\n{:<14}{:>13.6g}{:>13.6g}  {}", list_to_string(plan.path[i]), step.flops,
                        step.size, step.equation);
  }
  return text;
}

std::ostream& operator<<(std::ostream& stream, const EinsumPlan& plan) {
  return stream << to_string(plan);
}

EinsumPath ssa_path(const EinsumPlan& plan) {
  int next = std::max(operand_count(plan.path), 0);
  std::vector<int> left(next);
  std::iota(left.begin(), left.end(), 0);
  EinsumPath numbered;
  for (const std::vector<int>& step : plan.path) {
    std::vector<int> positions = step;
    std::ranges::sort(positions, std::greater<>());
    if (positions.empty() || positions.back() < 0 || positions.front() >= std::ssize(left) ||
        std::ranges::adjacent_find(positions) != positions.end()) {
      fail<ArgumentError>(
          "step {} of the plan's path is {}, but must name distinct positions below {}",
          numbered.size(), list_to_string(step), left.size());
    }
    std::vector<int>& numbers = numbered.emplace_back();
    for (const int position : step) numbers.push_back(left[position]);
    for (const int position : positions) left.erase(left.begin() + position);
    left.push_back(next++);
  }
  return numbered;
}

std::string graphviz(const EinsumPlan& plan) {
  const EinsumPath path = ssa_path(plan);
  if (plan.steps.size() != path.size()) {
    fail<ArgumentError>("graphviz: the plan has {} steps, but its path has {}", plan.steps.size(),
                        path.size());
  }
  const int operands = operand_count(path);
  std::string text = "digraph einsum {\n  rankdir=BT;\n";
  for (int operand = 0; operand < operands; ++operand)
    text += fmt::format("  {} [shape=circle];\n", operand);
  for (int i = 0; i < std::ssize(path); ++i) {
    const EinsumPlan::Step& step = plan.steps[i];
    text += fmt::format("  {} [shape=box, label=\"{}\\n{:.3g} flops, {:.3g} elements\"];\n",
                        operands + i, escaped(step.equation), step.flops, step.size);
    for (const int part : path[i]) {
      const double size = part < operands ? 0 : plan.steps[part - operands].size;
      const double width = 1 + 7 * std::log1p(size) / std::log1p(std::max(plan.peak_size, 1.0));
      text += fmt::format("  {} -> {} [penwidth={:.1f}];\n", part, operands + i, width);
    }
  }
  return text + "}\n";
}

}  // namespace tenfold
