#pragma once

#include <vector>

#include "tenfold/extension.h"

// The extension ops behind sparse. A pattern is three operands in a row: the `rows`, `columns` and
// `frame` of a Matrix, with indexes that are both int32 or both int64. An op that takes either
// format has the attribute "compressed", which is true of CSR.

namespace tenfold::sparse::ops {

/// A pattern → the row of each entry.
const Extension& entry_rows();
/// A COO pattern → the order that sorts its entries by row, and then the starts of the rows.
const Extension& sort_by_row();

/// Two CSR patterns of int64 → the starts of the rows of their product.
const Extension& product_starts();
/// Those patterns, those starts, and an array of shape [entries, 0] → the product's columns.
const Extension& product_columns();

// A product and its two adjoints are the derivatives of one sum in each of its three factors, so
// one op serves for all. Its attribute "result" is the number of the factor that it gives. Its
// operands are the other two, in order, and then patterns. Each factor has a batch along axis 0.

/// Σ values[e] x[column of e, k] y[row of e, k], with one pattern.
const Extension& dense_product();
/// Σ a[i, j] b[j, k] c[i, k] of the values of three matrices, with their CSR patterns of int64.
const Extension& sparse_product();

std::vector<Extension> all();

}  // namespace tenfold::sparse::ops
