#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "tenfold/creation.h"
#include "tenfold/dim.h"
#include "tenfold/manipulation.h"
#include "tenfold/operand.h"

// Shapes, slices, widths and operands hold Dims, which may be symbolic. These are the forms, for a
// Dim, of the ops that otherwise take a plain integer. To index with one, write `x[size_value(i)]`.

namespace tenfold {
namespace detail {

Tensor arange_of_sizes(Dim start, Dim stop, std::int64_t step, std::optional<DType> dtype,
                       Device device);

}  // namespace detail

template <std::convertible_to<Dim> Start, std::convertible_to<Dim> Stop>
  requires std::same_as<Start, Dim> || std::same_as<Stop, Dim>
Tensor arange(Start start, Stop stop, std::int64_t step = 1, std::optional<DType> dtype = {},
              Device device = {}) {
  return detail::arange_of_sizes(start, stop, step, dtype, device);
}
template <std::same_as<Dim> Stop>
Tensor arange(Stop stop, std::optional<DType> dtype = {}, Device device = {}) {
  return detail::arange_of_sizes(0, stop, 1, dtype, device);
}

Tensor linspace(const Scalar& start, const Scalar& stop, Dim count,
                const LinspaceOptions& options = {});

Tensor roll(const Tensor& x, Dim shift, const Axes& axes = Axes::all());

Tensor tril(const Tensor& x, Dim k);
Tensor triu(const Tensor& x, Dim k);

}  // namespace tenfold
