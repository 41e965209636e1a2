#include "schedules/src/large_hints.h"

#include <algorithm>
#include <set>
#include <vector>

namespace tenfold {
namespace {

constexpr std::int64_t large_extent = 4096;
/// Hints are lower where that would make an array this large, so that estimates do not overflow.
constexpr std::int64_t absurd_count = std::int64_t{1} << 40;

}  // namespace

Substitution large_hints(const Graph& graph) {
  std::vector<Dim> symbols;
  std::vector<Dim> counts;
  std::set<std::int64_t> seen;
  for (const Node& node : graph.nodes) {
    Shape sizes = node.type.shape;
    if (node.is(Op::Size)) sizes.push_back(node.get<SizeAttributes>().size);
    if (is_static(sizes)) continue;
    for (const Dim size : sizes) {
      if (seen.insert(size.bits()).second) collect_symbols(size, symbols);
    }
    counts.push_back(node.count());
  }
  for (std::int64_t least = large_extent;; least /= 2) {
    Substitution hints;
    for (const Dim size : symbols) {
      const auto given = graph.hints.find(to_string(size));
      hints[to_string(size)] = given == graph.hints.end() ? least : maximum(given->second, least);
    }
    const HintScope scope(hints);
    if (least == 2 ||
        std::ranges::all_of(counts, [](Dim count) { return estimate(count) < absurd_count; })) {
      return hints;
    }
  }
}

}  // namespace tenfold
