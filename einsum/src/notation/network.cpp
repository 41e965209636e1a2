#include "einsum/src/notation/network.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"

namespace tenfold::contraction {
namespace {

using WrittenLabels = EinsumEquation::Labels;

class NetworkBuilder {
 public:
  NetworkBuilder(const Notation& notation, std::span<const Shape> shapes, bool strict)
      : notation_(notation), shapes_(shapes), strict_(strict) {}

  Network build() && {
    check_operand_count();
    for (std::size_t operand = 0; operand < shapes_.size(); ++operand) {
      ellipsis_rank_ = std::max(ellipsis_rank_, ellipsis_rank_of(operand));
    }
    for (std::size_t axis = 0; axis < ellipsis_rank_; ++axis) add_label(fmt::format("…{}", axis));
    for (std::size_t operand = 0; operand < shapes_.size(); ++operand) add_operand(operand);
    add_output(notation_.output ? *notation_.output : implicit_output());
    mark_unit_axes();
    return std::move(network_);
  }

 private:
  struct Use {
    std::size_t count = 0;
    /// The operand that the label's extent comes from.
    std::size_t operand = 0;
  };

  void check_operand_count() const {
    if (shapes_.empty()) fail<ArgumentError>("{}: needs at least one operand", notation_.title);
    if (notation_.inputs.size() != shapes_.size()) {
      fail<ArgumentError>("{}: the equation has labels for {} operand(s), but was given {}",
                          notation_.title, notation_.inputs.size(), shapes_.size());
    }
  }

  bool has_ellipsis(const WrittenLabels& labels) const {
    const auto count = std::count(labels.begin(), labels.end(), EinsumEquation::ellipsis);
    if (count > 1) {
      fail<ArgumentError>("{}: an operand or result may have one '...', but one has {}",
                          notation_.title, count);
    }
    return count == 1;
  }

  std::size_t ellipsis_rank_of(std::size_t operand) const {
    const Shape& shape = shapes_[operand];
    const auto is_negative = [](Dim extent) { return extent.is_static() && extent.value() < 0; };
    if (shape.size() > max_rank || std::any_of(shape.begin(), shape.end(), is_negative)) {
      fail<ShapeError>("{}: {} has a negative extent or more than {} axes", notation_.title,
                       describe_operand(operand), max_rank);
    }
    const bool open = has_ellipsis(notation_.inputs[operand]);
    const std::size_t named = notation_.inputs[operand].size() - (open ? 1 : 0);
    if (open ? named > shape.size() : named != shape.size()) {
      fail<ShapeError>("{}: {} has rank {} but {} label(s); give each axis one label, or use '...'",
                       notation_.title, describe_operand(operand), shape.size(), named);
    }
    return shape.size() - named;
  }

  Label add_label(std::string name) {
    network_.names.push_back(std::move(name));
    network_.extents.emplace_back(1);
    uses_.emplace_back();
    return static_cast<Label>(uses_.size() - 1);
  }

  /// An ellipsis of fewer axes than the longest is aligned with the end of that one.
  void append_ellipsis(Labels& axes, std::size_t rank) const {
    for (std::size_t axis = ellipsis_rank_ - rank; axis < ellipsis_rank_; ++axis) {
      axes.push_back(static_cast<Label>(axis));
    }
  }

  void add_operand(std::size_t operand) {
    Labels axes;
    for (const std::int64_t written : notation_.inputs[operand]) {
      if (written == EinsumEquation::ellipsis) {
        append_ellipsis(axes, ellipsis_rank_of(operand));
        continue;
      }
      const auto [entry, is_new] = numbers_.try_emplace(written);
      if (is_new) entry->second = add_label(label_text(notation_, written));
      axes.push_back(entry->second);
    }
    Shape& extents = extents_.emplace_back(shapes_[operand]);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      for (std::size_t earlier = 0; earlier < axis; ++earlier) {
        if (axes[earlier] != axes[axis]) continue;
        check_diagonal(operand, axes[axis], shapes_[operand][earlier], shapes_[operand][axis]);
        if (extents[earlier] == 1 || extents[axis] == 1) extents[earlier] = extents[axis] = 1;
      }
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      meet_extent(axes[axis], extents[axis], operand);
    }
    network_.inputs.push_back(std::move(axes));
  }

  void check_diagonal(std::size_t operand, Label label, Dim first, Dim second) {
    if (!may_equal(first, second)) {
      fail<ShapeError>(
          "{}: {} is repeated in {} with extents {} and {}; a diagonal needs equal ones",
          notation_.title, describe_label(label), describe_operand(operand), first, second);
    }
  }

  /// If only the values of symbols can tell, it is assumed.
  bool may_equal(Dim left, Dim right) {
    const Truth truth = is_equal(left, right);
    if (truth == Truth::Unknown) network_.assumptions.equal.emplace_back(left, right);
    return truth != Truth::No;
  }

  void meet_extent(Label label, Dim extent, std::size_t operand) {
    Use& use = uses_[label];
    Dim& known = network_.extents[label];
    const bool grows = known == 1 || (!strict_ && stretches(known, extent));
    const bool broadcasts = grows || extent == 1 || stretches(extent, known);
    if (use.count > 0 && (strict_ || !broadcasts) && !may_equal(known, extent)) {
      fail<ShapeError>("{}: {} has extent {} in {} but {} in {}{}", notation_.title,
                       describe_label(label), known, describe_operand(use.operand), extent,
                       describe_operand(operand),
                       broadcasts ? ", and the strict option forbids broadcasting" : "");
    }
    // A 0 is kept before a symbol that equals it, since it makes the network empty.
    if (grows || extent == 0) {
      known = extent;
      use.operand = operand;
    }
    ++use.count;
  }

  WrittenLabels implicit_output() const {
    WrittenLabels output = {EinsumEquation::ellipsis};
    for (const auto& [written, label] : numbers_) {
      if (uses_[label].count == 1) output.push_back(written);
    }
    return output;
  }

  void add_output(const WrittenLabels& output) {
    if (!has_ellipsis(output) && ellipsis_rank_ > 0) {
      fail<ShapeError>("{}: '...' stands for {} axes, which the result lacks; add '...' to it",
                       notation_.title, ellipsis_rank_);
    }
    for (const std::int64_t written : output) {
      if (written == EinsumEquation::ellipsis) {
        append_ellipsis(network_.output, ellipsis_rank_);
      } else if (const auto entry = numbers_.find(written); entry != numbers_.end()) {
        network_.output.push_back(entry->second);
      } else {
        fail<ArgumentError>("{}: label '{}' of the result is in no operand", notation_.title,
                            label_text(notation_, written));
      }
    }
    if (network_.output.size() > max_rank) {
      fail<ShapeError>("{}: the result would have {} axes, but a tensor has at most {}",
                       notation_.title, network_.output.size(), max_rank);
    }
  }

  /// An axis that is broadcast always goes. A label whose extent is 1 everywhere goes too, so that
  /// it cannot swell an intermediate's rank; but a pair has none, and is spared the extra views.
  void mark_unit_axes() {
    const bool has_intermediates = shapes_.size() > 2;
    for (std::size_t operand = 0; operand < shapes_.size(); ++operand) {
      Labels& axes = network_.inputs[operand];
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const Dim extent = extents_[operand][axis];
        const Dim whole = network_.extents[axes[axis]];
        if (!strict_ && stretches(extent, whole)) {
          network_.assumptions.broadcast.emplace_back(extent, whole);
          axes[axis] = unit_axis;
        } else if (extent == 1 && (has_intermediates || whole != 1)) {
          axes[axis] = unit_axis;
        }
      }
    }
    for (Label& label : network_.output) {
      if (has_intermediates && network_.extents[label] == 1) label = unit_axis;
    }
  }

  std::string describe_operand(std::size_t operand) const {
    return fmt::format("operand {} (shape {})", operand, shapes_[operand]);
  }

  std::string describe_label(Label label) const {
    if (std::cmp_less(label, ellipsis_rank_)) return fmt::format("axis {} of '...'", label);
    return fmt::format("label '{}'", network_.names[label]);
  }

  const Notation& notation_;
  std::span<const Shape> shapes_;
  /// The shapes, with 1 for every axis of a diagonal on which one axis is 1.
  std::vector<Shape> extents_;
  bool strict_;
  std::size_t ellipsis_rank_ = 0;
  std::map<std::int64_t, Label> numbers_;
  std::vector<Use> uses_;
  Network network_;
};

}  // namespace

Network make_network(const Notation& notation, std::span<const Shape> shapes, bool strict) {
  return NetworkBuilder(notation, shapes, strict).build();
}

Shape result_shape(const Network& network) {
  Shape shape;
  for (const Label label : network.output) {
    shape.push_back(label == unit_axis ? 1 : network.extents[label]);
  }
  return shape;
}

Network one_slice(Network network, const Labels& sliced) {
  for (const Label label : sliced) {
    for (Labels& axes : network.inputs) std::ranges::replace(axes, label, unit_axis);
    std::ranges::replace(network.output, label, unit_axis);
  }
  return network;
}

Labels distinct_labels(const Labels& axes) {
  Labels labels;
  for (const Label label : axes) {
    if (label != unit_axis && std::find(labels.begin(), labels.end(), label) == labels.end()) {
      labels.push_back(label);
    }
  }
  return labels;
}

int position(const Labels& axes, Label label) {
  return static_cast<int>(std::find(axes.begin(), axes.end(), label) - axes.begin());
}

}  // namespace tenfold::contraction
