#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tenfold/dimension_numbers.h"
#include "tenfold/manipulation.h"
#include "tenfold/operand.h"
#include "tenfold/tensor.h"

namespace tenfold {

struct NewAxis {};
struct Ellipsis {};

/// Adds an axis of extent 1.
inline constexpr NewAxis newaxis;
/// Stands for as many whole axes as the other items leave.
inline constexpr Ellipsis ellipsis;

/// One item of a NumPy-style index: `x[{0, Slice{1, -1}, newaxis, ellipsis, rows}]`.
///
/// With no tensor among the items, the result is a view. Integer tensors, and the integers beside
/// them, broadcast together; their axes stay in place if the items are adjacent, and else come
/// first. A bool tensor stands for the positions where it is true, so it cannot be read with while
/// it is traced. An index out of range is an IndexError, in compiled code too.
class Index {
 public:
  using Item = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Tensor>;

  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Index(Integer position)
      : item_(std::in_range<std::int64_t>(position) ? static_cast<std::int64_t>(position)
                                                    : INT64_MAX) {}
  Index(const Slice& range) : item_(range) {}
  Index(NewAxis tag) : item_(tag) {}
  Index(Ellipsis tag) : item_(tag) {}
  Index(Tensor positions) : item_(std::move(positions)) {}

  const Item& item() const { return item_; }

 private:
  Item item_;
};

/// What `x.at(index)` gives. Its functions return an updated tensor and leave `x` as it was; after
/// `std::move(x).at(index)` they reuse the buffer if nothing else can see it.
///
/// `value` broadcasts to the shape of `x[index]` and is converted to the dtype of `x`, which must
/// not be of a lower kind if it is added. Of duplicate writes the last wins, and duplicate
/// additions all count. Under a traced mask, `value` must be the same for each selected position.
class [[nodiscard]] IndexedUpdate {
 public:
  [[nodiscard]] Tensor set(const Operand& value) &&;
  [[nodiscard]] Tensor add(const Operand& value) &&;

 private:
  friend class Tensor;
  IndexedUpdate(Tensor array, std::span<const Index> index)
      : array_(std::move(array)), index_(index.begin(), index.end()) {}

  Tensor array_;
  std::vector<Index> index_;
};

/// The elements at `indices` along `axis`, or of the flattened tensor if there is none. Negative
/// indices count from the end, and one out of range is an IndexError.
Tensor take(const Tensor& x, const Tensor& indices, std::optional<int> axis = {});

/// As `take`, but `indices` has the rank of `x`, and their other axes broadcast together.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis = -1);

/// StableHLO's gather: starts are clamped so that each slice lies inside `x`.
Tensor gather(const Tensor& x, const Tensor& indices, const GatherDimensions& dimensions,
              const Shape& slice_sizes);

struct ScatterOptions {
  ScatterMode mode = ScatterMode::Set;
};

/// StableHLO's scatter: elements that land outside `x` are dropped, and of duplicate writes the
/// last wins. `updates` is converted as the value of an IndexedUpdate is.
Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               const ScatterDimensions& dimensions, const ScatterOptions& options = {});

/// The block of these sizes at `starts`, which has an integer or a rank-0 integer tensor for each
/// axis. Starts are clamped so that the block lies inside `x`; negative ones become 0.
Tensor dynamic_slice(const Tensor& x, const std::vector<OwnedOperand>& starts, const Shape& sizes);

/// `x` with that block replaced by `update`.
Tensor dynamic_update_slice(const Tensor& x, const Tensor& update,
                            const std::vector<OwnedOperand>& starts);

}  // namespace tenfold
