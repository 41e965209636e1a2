#include "board.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <new>
#include <string>
#include <vector>

namespace tn = tenfold;

namespace {

using Array = tn::ArrayView<const double>;
using Axes = std::vector<int>;
using Offsets = std::vector<std::int64_t>;

constexpr std::align_val_t alignment{64};

/// The offset of each position along some axes, in row-major order.
Offsets offsets_along(const Array& x, const Axes& axes) {
  Offsets offsets = {0};
  for (const int axis : axes) {
    Offsets longer;
    for (const std::int64_t start : offsets) {
      for (std::int64_t i = 0; i < x.size(axis); ++i) longer.push_back(start + i * x.stride(axis));
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Axes axes_but(const Array& x, const Axes& some = {}, const Axes& more = {}) {
  Axes others;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (std::ranges::count(some, axis) + std::ranges::count(more, axis) == 0)
      others.push_back(axis);
  }
  return others;
}

bool map(const tn::BackendContext& context, const std::function<double(double, double)>& function) {
  const Array a = context.operand<double>(0);
  const Array b = context.operand<double>(context.operand_count() - 1);
  const Offsets in_a = offsets_along(a, axes_but(a));
  const Offsets in_b = offsets_along(b, axes_but(b));
  double* result = context.result<double>(0).data();
  for (std::size_t i = 0; i < in_a.size(); ++i) {
    result[i] = function(a.data()[in_a[i]], b.data()[in_b[i]]);
  }
  return true;
}

bool sum(const tn::BackendContext& context) {
  const Array x = context.operand<double>(0);
  const auto axes = context.attribute<Axes>("axes");
  const Offsets terms = offsets_along(x, axes);
  double* result = context.result<double>(0).data();
  for (const std::int64_t start : offsets_along(x, axes_but(x, axes))) {
    double total = 0;
    for (const std::int64_t term : terms) total += x.data()[start + term];
    *result++ = total;
  }
  return true;
}

struct Factor {
  Factor(const tn::BackendContext& context, int operand, const std::string& side) {
    const Array x = context.operand<double>(operand);
    const auto batch_axes = context.attribute<Axes>(side + "_batch");
    const auto term_axes = context.attribute<Axes>(side + "_contracting");
    data = x.data();
    batches = offsets_along(x, batch_axes);
    lines = offsets_along(x, axes_but(x, batch_axes, term_axes));
    terms = offsets_along(x, term_axes);
  }

  const double* data;
  Offsets batches, lines, terms;
};

bool dot_general(const tn::BackendContext& context) {
  const Factor a(context, 0, "lhs");
  const Factor b(context, 1, "rhs");
  double* result = context.result<double>(0).data();
  for (std::size_t batch = 0; batch < a.batches.size(); ++batch) {
    for (const std::int64_t row : a.lines) {
      for (const std::int64_t column : b.lines) {
        double total = 0;
        for (std::size_t k = 0; k < a.terms.size(); ++k) {
          total += a.data[a.batches[batch] + row + a.terms[k]] *
                   b.data[b.batches[batch] + column + b.terms[k]];
        }
        *result++ = total;
      }
    }
  }
  return true;
}

bool is_all_float64(const tn::BackendContext& context) {
  for (int i = 0; i < context.operand_count(); ++i) {
    if (context.operand(i).dtype() != tn::float64) return false;
  }
  return context.result(0).dtype() == tn::float64;
}

}  // namespace

void* Board::allocate(std::size_t bytes) {
  void* const address = operator new(bytes, alignment, std::nothrow);
  if (address != nullptr) bytes_in_use_ += bytes;
  return address;
}

void Board::free(void* address, std::size_t bytes) noexcept {
  operator delete(address, alignment);
  bytes_in_use_ -= bytes;
}

void Board::upload(const void* host, void* address, std::size_t bytes) {
  std::memcpy(address, host, bytes);
}

void Board::download(const void* address, void* host, std::size_t bytes) {
  std::memcpy(host, address, bytes);
}

bool Board::run_primitive(const tn::BackendContext& context) {
  if (!is_all_float64(context)) return false;
  const std::string& name = context.name();
  if (name == "full") {
    std::ranges::fill(context.result<double>(0).span(), context.attribute<double>("value"));
    return true;
  }
  if (name == "copy") return map(context, [](double a, double) { return a; });
  if (name == "add") return map(context, std::plus());
  if (name == "subtract") return map(context, std::minus());
  if (name == "multiply") return map(context, std::multiplies());
  if (name == "chain_multiply") {
    return map(context, [](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; });
  }
  if (name == "sin") return map(context, [](double a, double) { return std::sin(a); });
  if (name == "cos") return map(context, [](double a, double) { return std::cos(a); });
  if (name == "sum") return sum(context);
  if (name == "dot_general") return dot_general(context);
  return false;
}
