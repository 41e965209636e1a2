#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/primitives/op.h"
#include "tenfold/dtype.h"

// The inner loops of the kernels. The sources in isa/ are built once for each instruction set.

namespace tenfold::cpu_kernels {

/// Maps `count` dense elements of each operand. `result` may be exactly an operand of the same item
/// size, and else overlaps none.
using MapLoop = void (*)(const std::byte* const* operands, std::byte* result, std::int64_t count);

/// Reduces each of `rows` dense rows of `length` elements, which lie `pitch` bytes apart, to one
/// element of the dense `result`. It goes pairwise, by a tree that `length` fixes.
using RowFoldLoop = void (*)(const std::byte* source, std::int64_t pitch, std::int64_t rows,
                             std::int64_t length, std::byte* result);

inline constexpr int max_folded_rows = 8;

/// Reduces from 0 to `max_folded_rows` dense rows of `length` elements to one row, element by
/// element. `result` may be exactly the first row.
using ColumnFoldLoop = void (*)(const std::byte* const* rows, int count, std::int64_t length,
                                std::byte* result);

/// Both combine the reduction's identity in.
struct FoldLoops {
  RowFoldLoop rows = nullptr;
  ColumnFoldLoop columns = nullptr;
};

/// One of a run of matrices. Strides count bytes.
struct Matrix {
  std::byte* data = nullptr;
  std::int64_t batch_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  bool conjugate = false;
};

/// `c = a b`, or `c += a b`, for each of `batch` triples: `a` is m by k, and `b` is k by n.
struct MatrixProduct {
  std::int64_t batch = 1;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  Matrix a;
  Matrix b;
  Matrix c;
  bool accumulate = false;
};

/// Takes any strides. It is vectorised along n, or along k if m and n are both 1.
using ProductLoop = void (*)(const MatrixProduct& product);

/// Finds the loops of one instruction set. Each gives null for a dtype that it does not take.
struct Loops {
  /// Of any Elementwise op but Convert, for the dtype of its last operand.
  MapLoop (*map)(Op op, DType dtype);
  MapLoop (*convert)(DType from, DType to);
  FoldLoops (*fold)(Op op, DType dtype);
  ProductLoop (*product)(DType dtype);
};

/// Those of `instruction_set()`.
const Loops& loops();

namespace baseline {
extern const Loops table;
}
namespace avx2 {
extern const Loops table;
}
namespace avx512 {
extern const Loops table;
}

}  // namespace tenfold::cpu_kernels
