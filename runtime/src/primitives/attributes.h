#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/dimension_numbers.h"
#include "tenfold/scalar.h"
#include "tenfold/shape.h"

// The static arguments of primitives. Axes here are never negative: public ops resolve them.

namespace tenfold {

class Call;
struct Composite;

struct NoAttributes {};

/// Every element is `value`, converted to the type's dtype.
struct FullAttributes {
  TensorType type;
  Scalar value;
};

/// Each element is its own index along `axis`.
struct IotaAttributes {
  TensorType type;
  int axis = 0;
};

/// - Size: the result is `size`, as an int64 of rank 0 on the CPU.
/// - ReadSize: from here on, the symbol `size` has the value of the operand, whose rank is 0. The
///   result has the shape [size, 0].
struct SizeAttributes {
  Dim size;
};

/// For Bitcast, the dtype has the size of the operand's.
struct ConvertAttributes {
  DType dtype;
};

/// - A reduction: the axes to combine, ascending. With none, the identity is still combined in.
/// - Permute: result axis i is operand axis `axes[i]`.
/// - Diagonal: operand axis i runs along result axis `axes[i]`. Operand axes that share a result
///   axis have equal extents, and every result axis is named.
/// - Concat, and a Scan: the one axis to work along.
struct AxesAttributes {
  AxisList axes;
};

struct ShapeAttributes {
  Shape shape;
};

/// Operand axis i, of the same extent or 1, becomes result axis `axes[i]`; these are ascending.
struct BroadcastAttributes {
  Shape shape;
  AxisList axes;
};

/// Along each axis, result element i is operand element `starts + i * steps`, for i below `shape`.
/// Steps are not zero. The start of an empty axis is 0.
struct SliceAttributes {
  Shape starts;
  Strides steps;
  Shape shape;
};

/// Along each axis, copies of the second operand (rank 0) go before, after and between the elements
/// of the first. No count is negative.
struct PadAttributes {
  Shape low;
  Shape high;
  Strides interior;
};

/// The operands are the array and the indices, whose last axis holds the index vectors, so
/// `index_vector_dim` is their rank less 1. Starts are clamped.
struct GatherAttributes {
  GatherDimensions dimensions;
  Shape slice_sizes;
};

/// The operands are the array, the indices (as for Gather) and the updates. Updates apply in the
/// row-major order of the indices, and each element that lands out of range is dropped.
struct ScatterAttributes {
  ScatterDimensions dimensions;
  ScatterMode mode = ScatterMode::Set;
};

struct DotAttributes {
  DotDimensions dimensions;
  bool conjugate_lhs = false;
  bool conjugate_rhs = false;
};

/// Adds `extent` to negative indexes, and throws IndexError for any outside [-extent, extent).
/// `op`, a string literal, and `axis` are for the message.
struct CheckIndexAttributes {
  Dim extent;
  int axis = 0;
  std::string_view op;
};

/// The int64 positions of the first `count` elements along the last axis, in a stable order in
/// which a NaN is above all numbers, and the two zeros are equal. `count` is at most the extent.
struct SortAttributes {
  Dim count;
  bool descending = false;
};

struct TransferAttributes {
  Device device;
};

/// What `axes` and `parameter` mean is up to the definition.
struct CompositeAttributes {
  const Composite* definition = nullptr;
  AxisList axes = {};
  double parameter = 0;
};

struct CallAttributes {
  std::shared_ptr<const Call> call;
};

/// Which result of its operand, a call, this is.
struct ResultAttributes {
  int index = 0;
  TensorType type;
};

using Attributes =
    std::variant<NoAttributes, FullAttributes, IotaAttributes, SizeAttributes, ConvertAttributes,
                 AxesAttributes, ShapeAttributes, BroadcastAttributes, SliceAttributes,
                 PadAttributes, GatherAttributes, ScatterAttributes, DotAttributes,
                 CheckIndexAttributes, TransferAttributes, CompositeAttributes, CallAttributes,
                 ResultAttributes, SortAttributes>;

/// True if `attributes` holds the type that the op table gives for `op`.
bool suits(Op op, const Attributes& attributes);

/// True of a primitive that can fail on some values, so that it runs even if nothing reads it.
bool can_fail(Op op, const Attributes& attributes);

/// The name of the primitive, composite or call.
std::string_view name_of(Op op, const Attributes& attributes);

/// As in "axes=[0, 2]". Two attributes of one op mean the same if and only if their texts are
/// equal, so it shows every bit of a number, a NaN's included.
std::string to_string(const Attributes& attributes);

}  // namespace tenfold
