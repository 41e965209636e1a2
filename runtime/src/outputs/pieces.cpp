#include "runtime/src/outputs/pieces.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/primitives/evaluate_into.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/widening.h"

namespace tenfold::outputs {
namespace {

constexpr int nowhere = -1;

/// It does not depend on the thread count, so neither does the order of a sum.
std::int64_t piece_bytes(Device device) {
  if (device.is_cpu()) return std::int64_t{512} << 10;
  return device.is_cuda() ? std::int64_t{32} << 20 : std::numeric_limits<std::int64_t>::max();
}

struct Piece {
  Strides starts;
  Shape shape;
};

/// How an op's result is cut.
struct Cuts {
  /// For each operand, its axis that runs along each of the result's, or `nowhere`.
  std::vector<AxisList> along;
  /// The result's axes that stay whole.
  AxisList whole = {};
};

Cuts cuts_of(const Task& task) {
  const int rank = task.target.ndim();
  Cuts cuts{{task.operands.size(), AxisList::filled(rank, nowhere)}};
  const auto rank_of = [&](std::size_t operand) { return task.operands[operand].ndim(); };
  if (class_of(task.op) == OpClass::Elementwise) {
    for (std::size_t i = 0; i < task.operands.size(); ++i) {
      for (int axis = 0; axis < rank_of(i); ++axis) {
        if (task.operands[i].shape()[axis] != 1) cuts.along[i][axis + rank - rank_of(i)] = axis;
      }
    }
  } else if (class_of(task.op) == OpClass::Reduction) {
    cuts.along[0] = other_axes(std::get<AxesAttributes>(task.attributes).axes, rank_of(0));
  } else if (task.op == Op::DotGeneral) {
    const DotDimensions& dot = std::get<DotAttributes>(task.attributes).dimensions;
    const AxisList rows = other_axes(joined(dot.lhs_batch, dot.lhs_contracting), rank_of(0));
    const AxisList columns = other_axes(joined(dot.rhs_batch, dot.rhs_contracting), rank_of(1));
    cuts.along = {joined(joined(dot.lhs_batch, rows), AxisList::filled(columns.size(), nowhere)),
                  joined(joined(dot.rhs_batch, AxisList::filled(rows.size(), nowhere)), columns)};
  } else {
    const GatherDimensions& gather = std::get<GatherAttributes>(task.attributes).dimensions;
    // A window's start is clamped by its size, so a part of it is not a smaller window.
    cuts.whole = gather.offset_dims;
    const AxisList batch = other_axes(gather.offset_dims, rank);
    for (int i = 0; i < std::ssize(batch); ++i) cuts.along[1][batch[i]] = i;
    for (std::size_t i = 0; i < gather.operand_batching_dims.size(); ++i) {
      cuts.along[0][batch[gather.start_indices_batching_dims[i]]] = gather.operand_batching_dims[i];
    }
  }
  return cuts;
}

Tensor cut(const Tensor& x, const AxisList& along, const Piece& piece) {
  Shape shape = x.shape();
  Layout layout{0, x.strides()};
  for (std::size_t i = 0; i < along.size(); ++i) {
    if (along[i] == nowhere) continue;
    shape[along[i]] = piece.shape[i];
    layout.offset += piece.starts[i] * layout.strides[along[i]];
  }
  if (shape == x.shape()) return x;
  if (shape.contains(0)) layout.offset = 0;
  return make_view(x, std::move(shape), std::move(layout));
}

/// Cuts the axes that lie outermost in memory first, so that pieces are long runs.
void for_each_piece(const Tensor& target, const AxisList& whole,
                    const std::function<void(const Piece&)>& visit) {
  const std::int64_t most =
      piece_bytes(target.device()) / static_cast<std::int64_t>(itemsize(target.dtype()));
  const AxisList order = memory_order(target);
  Shape lengths = target.shape();
  std::int64_t count = target.size();
  for (const int axis : order) {
    if (count <= most || whole.contains(axis)) continue;
    count /= target.size(axis);
    lengths[axis] = std::max<std::int64_t>(most / count, 1);
    count *= lengths[axis].value();
  }
  Piece piece{Strides::filled(order.size(), 0), lengths};
  for (bool has_more = true; has_more;) {
    visit(piece);
    has_more = false;
    for (std::size_t i = order.size(); !has_more && i-- > 0;) {
      const int axis = order[i];
      std::int64_t& start = piece.starts[axis];
      start += lengths[axis].value();
      has_more = start < target.size(axis);
      if (!has_more) start = 0;
      piece.shape[axis] = std::min(lengths[axis].value(), target.size(axis) - start);
    }
  }
}

void store(Tensor value, const Tensor& target, const Scales& scales) {
  const TensorType& type = type_of(target);
  const bool is_writable = target.is_contiguous() && !is_custom(type.device);
  const auto apply = [&](Op op, const Tensor& a, const Tensor& b, bool to_target) {
    if (!is_working(type.dtype)) return bind(op, NoAttributes{}, {detached(a), detached(b)});
    if (!to_target) return evaluate(op, NoAttributes{}, {a, b}, type);
    evaluate_into(op, NoAttributes{}, {a, b}, target);
    return target;
  };
  if (scales.scales_result()) {
    value = apply(Op::Multiply, value, make_scalar(scales.alpha(), type.dtype),
                  is_writable && !scales.reads_output());
  }
  if (scales.reads_output()) {
    const Tensor old =
        scales.scales_output()
            ? apply(Op::Multiply, target, make_scalar(scales.beta(), type.dtype), is_writable)
            : target;
    value = apply(Op::Add, old, value, is_writable);
  }
  if (&TensorImpl::of(value) == &TensorImpl::of(target)) return;
  copy_array(type.device, array_of(value, "copy"), array_of(target, "copy"));
}

}  // namespace

bool has_pieces(Op op) {
  return class_of(op) == OpClass::Elementwise || class_of(op) == OpClass::Reduction ||
         op == Op::DotGeneral || op == Op::Gather;
}

void write_in_pieces(const Task& task, const Scales& scales) {
  const Cuts cuts = cuts_of(task);
  const AxisList all = axis_range(0, task.target.ndim());
  Tensors operands(task.operands.size());
  for_each_piece(task.target, cuts.whole, [&](const Piece& piece) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      operands[i] = cut(task.operands[i], cuts.along[i], piece);
    }
    const Tensor target = cut(task.target, all, piece);
    store(evaluate(task.op, task.attributes, operands, type_of(target)), target, scales);
  });
}

void write_in_pieces(const Tensor& value, const Tensor& target, const Scales& scales) {
  const AxisList order = memory_order(target);
  const Tensor from = permuted(value, order);
  const Tensor to = permuted(target, order);
  const AxisList all = axis_range(0, to.ndim());
  for_each_piece(to, {}, [&](const Piece& piece) {
    store(cut(from, all, piece), cut(to, all, piece), scales);
  });
}

}  // namespace tenfold::outputs
