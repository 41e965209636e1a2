#include <bit>
#include <cstdint>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/ordering/ordering.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/picking.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/sorting.h"

// The composite seeks rows of values in rows of a table. Its parameter is 1 for the right side.

namespace tenfold {
namespace {

/// A table of symbolic length is searched as one of this many bits would be.
constexpr int longest_table_bits = 36;

Shape rows_of(const Shape& shape) { return {shape.begin(), shape.end() - 1}; }

Tensor with_rows(const Tensor& x, const Shape& rows) {
  return broadcast_to(x, joined(rows, {x.shape().back()}));
}

TensorType search_type(const CompositeAttributes& /*unused*/, const Refs<TensorType>& operands) {
  const Shape& values = operands[1].shape;
  const Shape rows = broadcast_shape("searchsorted", rows_of(operands[0].shape), rows_of(values));
  return {int64, joined(rows, {values.back()}), operands[1].device};
}

Tensor precedes(const Tensor& a, const Tensor& b) {
  return is_inexact(a.dtype()) ? (a < b) | (isnan(b) & ~isnan(a)) : a < b;
}

/// Settles one bit of each answer at a time, with no branch.
Tensor bisect(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const Shape shape = search_type(attributes, {type_of(operands[0]), type_of(operands[1])}).shape;
  const Tensor table =
      operands[0].ndim() == 1 ? operands[0] : with_rows(operands[0], rows_of(shape));
  const Tensor& values = operands[1];
  const Dim length = table.shape().back();
  const int bits =
      length.is_static()
          ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length.value())))
          : longest_table_bits;
  Tensor found = zeros(shape, int64, values.device());
  for (int bit = bits - 1; bit >= 0; --bit) {
    const Tensor further = found + (std::int64_t{1} << bit);
    const Tensor probe = pick(table, further - 1);
    const Tensor passes =
        attributes.parameter != 0 ? ~precedes(values, probe) : precedes(probe, values);
    found = where(passes & less_equal(further, length), further, found);
  }
  return found;
}

void search_kernel(const CompositeAttributes& attributes, const Refs<ArrayRef>& operands,
                   const ArrayRef& result) {
  Shape shapes[2];
  Strides strides[2];
  for (int i = 0; i < 2; ++i) {
    const ArrayRef& given = operands[i];
    shapes[i] = joined(rows_of(result.shape), {given.shape.back()});
    strides[i] = Strides::filled(result.rank() - given.rank(), 0);
    for (int axis = 0; axis < given.rank(); ++axis)
      strides[i].push_back(given.extent(axis) == 1 ? 0 : given.strides[axis]);
  }
  cpu_kernels::search_sorted({operands[0].data, operands[0].dtype, shapes[0], strides[0]},
                             {operands[1].data, operands[1].dtype, shapes[1], strides[1]},
                             attributes.parameter != 0, result);
}

constexpr Composite search_definition{"searchsorted", search_type, bisect, search_kernel};

}  // namespace

std::vector<const Composite*> search_composites() { return {&search_definition}; }

Tensor searchsorted(const Tensor& table, const Operand& values,
                    const SearchsortedOptions& options) {
  constexpr std::string_view op = "searchsorted";
  if (table.ndim() != 1)
    fail<ShapeError>("{}: the table must be a vector, but has shape {}", op, table.shape());
  const Dim length = table.shape()[0];
  if (options.sorter &&
      !(options.sorter->ndim() == 1 && assume_equal(op, options.sorter->shape()[0], length))) {
    fail<ShapeError>("{}: the sorter has shape {}, but the table {}", op, options.sorter->shape(),
                     table.shape());
  }
  if (!length.is_static())
    assume_less_equal(op, length, (std::int64_t{1} << longest_table_bits) - 1);
  const DType dtype = promoted_dtype({Operand(table), values});
  check_dtype(op, Accepts::Ordered, dtype);
  const Tensor sought = *Converted(op, values, dtype);
  const Device device = common_device(op, {table, sought});
  const Tensor found =
      bind(Op::Composite,
           CompositeAttributes{&search_definition, {}, options.side == Side::Right ? 1.0 : 0.0},
           {astype(options.sorter ? take(table, *options.sorter) : table, dtype),
            flattened(on_device(sought, device))});
  return reshape(found, sought.shape());
}

}  // namespace tenfold
