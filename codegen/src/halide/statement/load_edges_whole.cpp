#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "codegen/src/halide/statement/index_mutator.h"
#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;

/// The most elements that are loaded for each lane.
constexpr std::int64_t widest_spread = 4;

/// A vector index as a scalar and a constant for each lane.
struct Lanes {
  Halide::Expr base;
  std::vector<std::int64_t> offsets;
};

class EdgeLoader : public IndexMutator {
  using IndexMutator::visit;

  Expr visit(const Load* load) override {
    const int count = load->type.lanes();
    const auto* const ramp = load->index.as<Ramp>();
    // Halide reverses a run by itself, but not once `bind_inputs` has doubled its stride.
    const bool is_plain = count == 1 || (ramp != nullptr && !is_const(ramp->stride, -1));
    const std::optional<Lanes> lanes = is_plain ? std::nullopt : lanes_of(load->index);
    if (!lanes) return IndexMutator::visit(load);
    const auto [low, high] = std::ranges::minmax(lanes->offsets);
    if (high - low >= widest_spread * count) return IndexMutator::visit(load);
    const auto length = static_cast<int>(high - low + 1);
    const Expr first = simplify(lanes->base + static_cast<int>(low));
    const Expr run = Load::make(load->type.with_lanes(length), load->name,
                                length == 1 ? first : Ramp::make(first, 1, length), load->image,
                                load->param, const_true(length), {});
    if (length == 1) return Broadcast::make(run, count);
    std::vector<int> places;
    places.reserve(count);
    for (const std::int64_t offset : lanes->offsets)
      places.push_back(static_cast<int>(offset - low));
    return Shuffle::make({run}, places);
  }

  std::optional<Lanes> lanes_of(const Expr& index) const {
    if (const Expr* const value = definition(index)) return lanes_of(*value);
    if (const auto* const node = index.as<Broadcast>()) return progression(node->value, 0, index);
    if (const auto* const node = index.as<Ramp>()) {
      const std::optional<std::int64_t> step = as_const_int(node->stride);
      return step ? progression(node->base, *step, index) : std::nullopt;
    }
    if (const auto* const node = index.as<Add>()) return sum(node->a, node->b, std::plus());
    if (const auto* const node = index.as<Sub>()) return sum(node->a, node->b, std::minus());
    if (const auto* const node = index.as<Min>()) return limit(node->a, node->b, std::ranges::min);
    if (const auto* const node = index.as<Max>()) return limit(node->a, node->b, std::ranges::max);
    return std::nullopt;
  }

  static std::optional<Lanes> progression(const Expr& base, std::int64_t step, const Expr& index) {
    if (base.type().is_vector()) return std::nullopt;
    Lanes lanes{base, {}};
    for (int i = 0; i < index.type().lanes(); ++i) lanes.offsets.push_back(i * step);
    return lanes;
  }

  template <class Combine>
  std::optional<Lanes> sum(const Expr& left, const Expr& right, const Combine& combine) const {
    std::optional<Lanes> a = lanes_of(left);
    const std::optional<Lanes> b = a ? lanes_of(right) : std::nullopt;
    if (!a || !b) return std::nullopt;
    a->base = combine(a->base, b->base);
    std::ranges::transform(a->offsets, b->offsets, a->offsets.begin(), combine);
    return a;
  }

  template <class Choose>
  std::optional<Lanes> limit(const Expr& left, const Expr& right, const Choose& choose) const {
    std::optional<Lanes> a = lanes_of(left);
    const std::optional<Lanes> b = a ? lanes_of(right) : std::nullopt;
    if (!a || !b) return std::nullopt;
    const std::optional<std::int64_t> gap = distance(b->base, a->base);
    if (!gap) return std::nullopt;
    for (std::size_t i = 0; i < a->offsets.size(); ++i) {
      a->offsets[i] = choose(a->offsets[i], b->offsets[i] + *gap);
    }
    return a;
  }
};

}  // namespace

Stmt load_edges_whole(const Stmt& tile) { return EdgeLoader().mutate(tile); }

}  // namespace tenfold::halide
