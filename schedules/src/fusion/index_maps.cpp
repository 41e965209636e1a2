#include "schedules/src/fusion/index_maps.h"

#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// Axis i of the result is `position[axes[i]]`, or 0 where `shape` has an extent of 1.
Position select_axes(const Position& position, const AxisList& axes, const Shape& shape) {
  Position result;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    result.push_back(shape[i] == 1 ? LoopIndex(0) : position[axes[i]]);
  }
  return result;
}

Position broadcast_position(const Position& position, const Shape& shape) {
  AxisList axes;
  for (std::size_t i = position.size() - shape.size(); i < position.size(); ++i) {
    axes.push_back(static_cast<int>(i));
  }
  return select_axes(position, axes, shape);
}

/// Runs of axes with equal sizes on both sides are mapped apart, which keeps their indexes simple.
Position reshape_position(const Position& position, const Shape& from, const Shape& to) {
  Position result(to.size());
  for (std::size_t i = 0, j = 0; i < from.size() && j < to.size();) {
    if (from[i] == 1 || to[j] == 1) {
      ++(from[i] == 1 ? i : j);
      continue;
    }
    const std::size_t first = j;
    LoopIndex flat = position[i];
    Dim from_size = from[i++];
    Dim to_size = to[j++];
    // Sizes that are equal only by a constraint make one run of all that is left.
    while (from_size != to_size && (i < from.size() || j < to.size())) {
      if (j == to.size() || (i < from.size() && estimate(from_size) < estimate(to_size))) {
        flat = flat * from[i] + position[i];
        from_size = from_size * from[i++];
      } else {
        to_size = to_size * to[j++];
      }
    }
    Dim inner = 1;
    for (std::size_t axis = j; axis-- > first; inner = inner * to[axis]) {
      result[axis] = quotient(flat, inner);
      if (axis > first) result[axis] = remainder(result[axis], to[axis]);
    }
  }
  return result;
}

Position view_position(const Node& node, const Position& position, const Shape& shape) {
  Position result(shape.size());
  switch (node.op) {
    case Op::Permute:
      for (std::size_t i = 0; i < result.size(); ++i) {
        result[node.get<AxesAttributes>().axes[i]] = position[i];
      }
      return result;
    case Op::Slice:
      for (std::size_t i = 0; i < result.size(); ++i) {
        const auto& slice = node.get<SliceAttributes>();
        result[i] = position[i] * slice.steps[i] + slice.starts[i];
      }
      return result;
    case Op::Reshape: return reshape_position(position, node.type.shape, shape);
    case Op::Broadcast: return select_axes(position, node.get<BroadcastAttributes>().axes, shape);
    case Op::Diagonal: return select_axes(position, node.get<AxesAttributes>().axes, shape);
    default: fail<InternalError>("the view {} has no index map", info(node.op).name);
  }
}

/// How the elements of an operand are spread along one axis of a pad or a concat.
struct Spread {
  Dim first;
  std::int64_t step;
  Dim count;

  Dim span() const { return (count - 1) * step; }
  LoopIndex source(const LoopIndex& index) const {
    return quotient(clamp(index - first, 0, span()), step);
  }
};

Spread pad_spread(const Graph& graph, const Node& node, std::size_t axis) {
  const auto& pad = node.get<PadAttributes>();
  const Dim count = graph[node.operands[0]].type.shape[axis];
  return {pad.low[axis], count == 1 ? 1 : pad.interior[axis] + 1, count};
}

std::vector<Spread> concat_spreads(const Graph& graph, const Node& node, int axis) {
  std::vector<Spread> spreads;
  Dim first = 0;
  for (const NodeId operand : node.operands) {
    spreads.push_back({first, 1, graph[operand].type.shape[axis]});
    first = first + spreads.back().count;
  }
  return spreads;
}

std::vector<Access> assembly_accesses(const Graph& graph, const Node& node, Position position) {
  if (node.is(Op::Pad)) {
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      position[axis] = pad_spread(graph, node, axis).source(position[axis]);
    }
    return {{node.operands[0], std::move(position)}, {node.operands[1]}};
  }
  const int axis = node.get<AxesAttributes>().axes[0];
  std::vector<Access> accesses;
  for (const Spread& spread : concat_spreads(graph, node, axis)) {
    accesses.push_back({node.operands[accesses.size()], position});
    accesses.back().position[axis] = spread.source(position[axis]);
  }
  return accesses;
}

/// The indexes of a gather's element on the axes that come from its indices.
Position gather_batch(const GatherDimensions& dimensions, const Position& position) {
  Position batch;
  for (int axis = 0; axis < std::ssize(position); ++axis) {
    if (!dimensions.offset_dims.contains(axis)) batch.push_back(position[axis]);
  }
  return batch;
}

}  // namespace

LoopSet loops_of(const Position& position) {
  LoopSet loops = 0;
  for (const LoopIndex& index : position) loops |= index.loops();
  return loops;
}

LoopIndex offset_of(const Position& position, const DimLayout& layout) {
  LoopIndex offset = layout.offset;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    offset = offset + position[axis] * layout.strides[axis];
  }
  return offset;
}

std::vector<Access> operand_accesses(const Graph& graph, const Access& element) {
  const Node& node = graph[element.node];
  if (node.is(OpClass::Assembly)) return assembly_accesses(graph, node, element.position);
  std::vector<Access> accesses;
  if (node.is(Op::Gather)) {
    const GatherDimensions& dimensions = node.get<GatherAttributes>().dimensions;
    for (std::int64_t k = 0; k < std::ssize(dimensions.start_index_map); ++k) {
      accesses.push_back({node.operands[1], gather_batch(dimensions, element.position)});
      accesses.back().position.emplace_back(k);
    }
    return accesses;
  }
  for (const NodeId operand : node.operands) {
    const Shape& shape = graph[operand].type.shape;
    accesses.push_back({operand, node.is(OpClass::View)
                                     ? view_position(node, element.position, shape)
                                     : broadcast_position(element.position, shape)});
  }
  return accesses;
}

Access reduced_access(const Graph& graph, const Access& element, const Position& along) {
  const Node& node = graph[element.node];
  Access access{node.operands[0], element.position};
  const AxisList& axes = node.get<AxesAttributes>().axes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    access.position.insert(access.position.begin() + axes[i], along[i]);
  }
  return access;
}

std::vector<std::vector<LoopIndex>> assembly_conditions(const Graph& graph, const Access& element) {
  const Node& node = graph[element.node];
  std::vector<std::vector<LoopIndex>> conditions(node.operands.size() - 1);
  if (node.is(Op::Concat)) {
    const int axis = node.get<AxesAttributes>().axes[0];
    const std::vector<Spread> spreads = concat_spreads(graph, node, axis);
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      conditions[i] = {LoopIndex(spreads[i + 1].first - 1) - element.position[axis]};
    }
    return conditions;
  }
  for (std::size_t axis = 0; axis < element.position.size(); ++axis) {
    const Spread spread = pad_spread(graph, node, axis);
    const LoopIndex shifted = element.position[axis] - spread.first;
    conditions[0].push_back(shifted);
    conditions[0].push_back(LoopIndex(spread.span()) - shifted);
    conditions[0].push_back(remainder(shifted, spread.step) * -1);
  }
  return conditions;
}

Position gather_origin(const Graph& graph, const Access& element) {
  const Node& node = graph[element.node];
  const GatherDimensions& dimensions = node.get<GatherAttributes>().dimensions;
  Position origin(graph[node.operands[0]].type.shape.size());
  for (int axis = 0, next = 0; axis < std::ssize(origin); ++axis) {
    if (!dimensions.collapsed_slice_dims.contains(axis) &&
        !dimensions.operand_batching_dims.contains(axis)) {
      origin[axis] = element.position[dimensions.offset_dims[next++]];
    }
  }
  const Position batch = gather_batch(dimensions, element.position);
  for (std::size_t i = 0; i < dimensions.operand_batching_dims.size(); ++i) {
    origin[dimensions.operand_batching_dims[i]] = batch[dimensions.start_indices_batching_dims[i]];
  }
  return origin;
}

}  // namespace tenfold
