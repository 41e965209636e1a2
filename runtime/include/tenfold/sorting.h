#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "tenfold/operand.h"
#include "tenfold/reductions.h"
#include "tenfold/tensor.h"
#include "tenfold/tree.h"

// Sorts are stable. A NaN is above every number, and the two zeros are equal. Positions are int64.

namespace tenfold {

struct SortOptions {
  int axis = -1;
  bool descending = false;
};

Tensor sort(const Tensor& x, const SortOptions& options = {});
Tensor argsort(const Tensor& x, const SortOptions& options = {});

struct TopK {
  Tensor values, indices;
};

struct TopKOptions {
  int axis = -1;
  /// If not, it gives the least.
  bool largest = true;
};

/// The first `k` elements of the sorted order. An axis of fewer is a ShapeError.
TopK top_k(const Tensor& x, Dim k, const TopKOptions& options = {});

enum class Side : std::uint8_t { Left, Right };

struct SearchsortedOptions {
  /// Which side of equal elements a value goes on.
  Side side = Side::Left;
  /// Positions that put the table in order, if it is not.
  std::optional<Tensor> sorter = {};
};

/// For each value, where it would go in an ascending vector.
Tensor searchsorted(const Tensor& table, const Operand& values,
                    const SearchsortedOptions& options = {});

Tensor count_nonzero(const Tensor& x, const Axes& axes = Axes::all(),
                     const ReduceOptions& options = {});

// The sizes of the rest depend on data, as those of dynamic_sizes.h do, so vmap cannot map them.

/// For each axis, of which there is at least one, the positions of the elements that are not zero,
/// in row-major order.
std::vector<Tensor> nonzero(const Tensor& x);

struct Unique {
  /// In order; complex ones go by their real parts first. Each NaN differs from every other.
  Tensor values;
  /// Where each first is in the flattened tensor.
  Tensor indices;
  /// For each element, its position among `values`.
  Tensor inverse_indices;
  Tensor counts;
};

struct UniqueCounts {
  Tensor values, counts;
};

struct UniqueInverse {
  Tensor values, inverse_indices;
};

Unique unique_all(const Tensor& x);
UniqueCounts unique_counts(const Tensor& x);
UniqueInverse unique_inverse(const Tensor& x);
Tensor unique_values(const Tensor& x);

template <>
inline constexpr auto tree_members<TopK> = std::tuple(&TopK::values, &TopK::indices);
template <>
inline constexpr auto tree_members<Unique> =
    std::tuple(&Unique::values, &Unique::indices, &Unique::inverse_indices, &Unique::counts);
template <>
inline constexpr auto tree_members<UniqueCounts> =
    std::tuple(&UniqueCounts::values, &UniqueCounts::counts);
template <>
inline constexpr auto tree_members<UniqueInverse> =
    std::tuple(&UniqueInverse::values, &UniqueInverse::inverse_indices);

}  // namespace tenfold
