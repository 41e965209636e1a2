#include <algorithm>
#include <utility>

#include "einsum/src/order/slicing.h"
#include "einsum/src/program/layouts.h"
#include "einsum/src/program/program.h"
#include "runtime/src/core/fail.h"

namespace tenfold::contraction {
namespace {

bool contains(const Labels& axes, Label label) {
  return std::cmp_less(position(axes, label), axes.size());
}

AxisList positions(const Labels& axes, const Labels& labels) {
  AxisList list;
  for (const Label label : labels) list.push_back(position(axes, label));
  return list;
}

/// The axes whose labels satisfy `predicate`.
template <class Predicate>
AxisList axes_where(const Labels& axes, Predicate predicate) {
  AxisList list;
  for (int axis = 0; std::cmp_less(axis, axes.size()); ++axis) {
    if (predicate(axes[axis])) list.push_back(axis);
  }
  return list;
}

void check_ranks(const Notation& notation, const ContractionTree& tree) {
  for (Node node = 0; node < tree.node_count(); ++node) {
    if (tree.labels(node).size() > max_rank) {
      fail<ShapeError>(
          "{}: this order makes an intermediate with {} axes, but a tensor has at most {}; give "
          "a better path",
          notation.title, tree.labels(node).size(), max_rank);
    }
  }
}

/// Leaves each label at its first axis alone.
std::vector<Repeat> take_repeats(Labels& output) {
  std::vector<Repeat> repeats;
  for (int axis = 0; std::cmp_less(axis, output.size()); ++axis) {
    const int first = position(output, output[axis]);
    if (output[axis] == unit_axis || first == axis) continue;
    repeats.push_back({first, axis});
    output[axis] = unit_axis;
  }
  return repeats;
}

Slices slices_of(const Notation& notation, const Network& network, const SlicedTree& sliced) {
  if (sliced.slice_count() > most_slices) {
    fail<ArgumentError>("{}: there would be {:g} slices, which are too many to count",
                        notation.title, sliced.slice_count());
  }
  Labels labels = sliced.sliced();
  std::ranges::stable_partition(labels,
                                [&](Label label) { return contains(network.output, label); });
  Slices slices;
  for (const Label label : labels) {
    slices.extents.push_back(network.extents[label]);
    if (contains(network.output, label))
      slices.result_axes.push_back(position(network.output, label));
  }
  for (const Label label : network.output) {
    slices.result_shape.push_back(
        label == unit_axis || contains(labels, label) ? 1 : network.extents[label]);
  }
  for (const Labels& axes : network.inputs) {
    std::vector<Cut>& cuts = slices.cuts.emplace_back();
    for (const int axis : axes_where(axes, [&](Label label) { return contains(labels, label); })) {
      cuts.push_back({axis, position(labels, axes[axis])});
    }
  }
  for (Node node = 0; node < sliced.tree().node_count(); ++node)
    slices.varies.push_back(sliced.varies(node));
  return slices;
}

class ProgramBuilder {
 public:
  ProgramBuilder(const Network& network, const ContractionTree& tree)
      : network_(network), layouts_(choose_layouts(network, tree)) {}

  Program build() const {
    Program program{.assumptions = network_.assumptions};
    program.steps.reserve(layouts_.merges.size());
    auto node = static_cast<Node>(network_.inputs.size());
    for (const MergeLayout& merge : layouts_.merges) {
      const Labels& result = layouts_.axes[node++];
      program.steps.push_back(merge.is_product ? product(merge, result) : dot(merge, result));
    }
    program.result = read(node - 1, network_.output);
    return program;
  }

 private:
  /// Reads a node with the axes `wanted`, where a label that it lacks gives an axis of extent 1.
  Read read(Node node, Labels wanted) const {
    const Labels& stored = layouts_.axes[node];
    const auto is_missing = [&](Label label) { return !contains(stored, label); };
    Read result = {.node = node, .expanded = axes_where(wanted, is_missing)};
    std::erase_if(wanted, is_missing);
    if (wanted != stored) result.permutation = positions(stored, wanted);

    if (std::cmp_less(node, network_.inputs.size())) {
      Labels axes = network_.inputs[node];
      result.squeezed = axes_where(axes, [](Label label) { return label == unit_axis; });
      std::erase(axes, unit_axis);
      const Labels distinct = distinct_labels(axes);
      if (distinct != axes) result.diagonal = positions(distinct, axes);
      result.summed = axes_where(distinct, is_missing);
    }
    return result;
  }

  Step product(const MergeLayout& merge, const Labels& result) const {
    const auto factor = [&](Node node) {
      // Broadcasting supplies the leading axes.
      const auto first = std::find_first_of(result.begin(), result.end(),
                                            layouts_.axes[node].begin(), layouts_.axes[node].end());
      return read(node, Labels(first, result.end()));
    };
    return {factor(merge.lhs), factor(merge.rhs)};
  }

  /// The axes of one side of a dot_general: as stored, but with the free ones in the result's
  /// order.
  Labels side_axes(Node node, const MergeLayout& merge, const Labels& result) const {
    const Labels& stored = layouts_.axes[node];
    Labels axes = stored;
    auto next_free = result.begin() + std::ssize(merge.batch);
    for (Label& label : axes) {
      if (contains(merge.batch, label) || contains(merge.contracted, label)) continue;
      next_free = std::find_first_of(next_free, result.end(), stored.begin(), stored.end());
      label = *next_free++;
    }
    return axes;
  }

  Step dot(const MergeLayout& merge, const Labels& result) const {
    const Labels lhs = side_axes(merge.lhs, merge, result);
    const Labels rhs = side_axes(merge.rhs, merge, result);
    return {read(merge.lhs, lhs), read(merge.rhs, rhs),
            DotDimensions{.lhs_contracting = positions(lhs, merge.contracted),
                          .rhs_contracting = positions(rhs, merge.contracted),
                          .lhs_batch = positions(lhs, merge.batch),
                          .rhs_batch = positions(rhs, merge.batch)}};
  }

  const Network& network_;
  Layouts layouts_;
};

}  // namespace

Program make_program(const Notation& notation, const Network& network, const SlicedTree& sliced) {
  if (std::ranges::count(network.extents, Dim(0)) != 0) {
    return {.zeros = result_shape(network), .assumptions = network.assumptions};
  }
  check_ranks(notation, sliced.tree());
  Network distinct = network;
  std::vector<Repeat> repeats = take_repeats(distinct.output);
  Program program = ProgramBuilder(one_slice(distinct, sliced.sliced()), sliced.tree()).build();
  program.repeats = std::move(repeats);
  if (!sliced.sliced().empty()) program.slices = slices_of(notation, distinct, sliced);
  return program;
}

std::size_t byte_count(const Program& program) {
  const std::size_t cuts = program.slices ? program.slices->cuts.size() : 0;
  return sizeof(Program) + program.steps.size() * sizeof(Step) + cuts * sizeof(std::vector<Cut>);
}

}  // namespace tenfold::contraction
