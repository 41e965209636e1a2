#include "codegen/src/jit/axis_orders.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "runtime/src/core/dim_layout.h"

namespace tenfold {
namespace {

AxisList order_of(const Tensor& x) {
  if (x.is_traced() || x.is_contiguous()) return {};
  // The stride of an axis of extent 1 means nothing, so those come first.
  const auto stride = [&](int axis) {
    return x.size(axis) == 1 ? std::numeric_limits<std::int64_t>::max() : x.strides()[axis];
  };
  AxisList order;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    order.push_back(axis);
    for (int at = axis; at > 0 && stride(order[at - 1]) < stride(axis); --at) {
      std::swap(order[at - 1], order[at]);
    }
  }
  std::int64_t covered = 1;
  for (std::size_t at = order.size(); at-- > 0;) {
    if (x.size(order[at]) == 1) break;
    if (stride(order[at]) != covered) return {};
    covered *= x.size(order[at]);
  }
  return order;
}

const AxisList& order_at(const AxisOrders& orders, std::size_t number) {
  static const AxisList row_major;
  return orders.empty() ? row_major : orders[number];
}

}  // namespace

AxisOrders orders_of(std::span<const Tensor> arguments) {
  AxisOrders orders;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    AxisList order = order_of(arguments[i]);
    if (order.empty()) continue;
    orders.resize(arguments.size());
    orders[i] = std::move(order);
  }
  return orders;
}

bool orders_serve(const AxisOrders& orders, const AxisOrders& wanted,
                  std::span<const Tensor> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (order_at(orders, i) != order_at(wanted, i) && arguments[i].size() > 0) return false;
  }
  return true;
}

std::vector<int> row_major_among(std::vector<int> numbers, const AxisOrders& orders) {
  std::erase_if(numbers, [&](int number) { return !order_at(orders, number).empty(); });
  return numbers;
}

std::vector<Shape> strides_for(const Graph& graph, const AxisOrders& orders) {
  std::vector<Shape> all;
  for (const AxisList& order : orders) {
    const Shape& shape = graph[static_cast<NodeId>(all.size())].type.shape;
    Shape& strides = all.emplace_back(DimLayout::dense(shape).strides);
    Dim covered = 1;
    for (std::size_t at = order.size(); at-- > 0;) {
      const Dim extent = shape[order[at]];
      strides[order[at]] = extent == 1 ? Dim(0) : covered;
      covered = covered * extent;
    }
  }
  return all;
}

}  // namespace tenfold
