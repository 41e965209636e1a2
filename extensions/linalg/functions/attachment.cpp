#include "extensions/linalg/functions/attachment.h"

#include <utility>

#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/spectral.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

using rules::as_row;
using Tensors = std::vector<Tensor>;

/// From the weight as |a - p a|² / |a|², where p projects on the kept vectors. Unlike a sum of
/// values, that has the right higher derivatives where they are tied.
Tensor weight_tangent(const Tensor& a, const Tensor& vectors, const Tensor& dropped,
                      const Tensor& weight, const Tensor& sizes, const Tensor& da) {
  const Tensor largest = rules::largest_size(stop_gradient(sizes));
  const Tensor scale = as_row(where(largest == 0, 1, largest));
  const Tensor unit = a / scale;
  const Tensor kept = where(dropped, 0, vectors);
  const Tensor lost = unit - rules::times(kept, rules::adjoint_times(kept, unit));
  const Tensor total = sum_squares(unit, {-2, -1}, {.keepdims = true});
  const Tensor slope = (lost - expand_dims(weight, {-2, -1}) * unit) / where(total == 0, 1, total);
  return sum(rules::column_products(slope * 2 / scale, da), -1);
}

Tensors tangents(const Attachment& attachment, const Tensor& a, const Tensor& dropped,
                 const Tensors& results, const Tensor& da) {
  const auto& [caller, share, merges_kept] = attachment;
  const Tensor& values = results[1];
  const Tensor& vectors = results[2];
  const rules::Blocks blocks{dropped, merges_kept};
  if (results.size() == 3) {
    const auto [dvalues, dvectors] = rules::eigh_tangent(a, {values, vectors}, da, share, blocks);
    return {weight_tangent(rules::hermitian_part(a), vectors, dropped, results[0], values, da),
            dvalues, dvectors};
  }
  const auto [du, ds, dvh] =
      rules::svd_tangent(a, {vectors, values, results[3]}, da, share, blocks);
  return {merges_kept ? Tensor() : weight_tangent(a, vectors, dropped, results[0], values, da), ds,
          du, dvh};
}

}  // namespace

Tensors Attachment::operator()(std::span<const Tensor> arguments) const {
  const auto results = [](std::span<const Tensor> x) { return Tensors(x.begin() + 2, x.end()); };
  const auto rule = [self = *this](std::span<const Tensor> both) {
    const std::size_t count = both.size() / 2;
    Tensors all = self(both.first(count));
    for (Tensor& tangent : tangents(self, both[0], both[1], all, both[count])) {
      all.push_back(std::move(tangent));
    }
    return all;
  };
  return detail::custom_jvp(caller, results, rule, arguments);
}

Tensor without_dropped(std::string_view caller, const Tensor& a, const Tensors& factors,
                       const Tensor& dropped) {
  const Attachment attach{std::string(caller), rules::tie_share(a.dtype()), true};
  const Tensors whole =
      attach(Tensors{a, dropped, zeros_like(factors[1]), factors[1], factors[0], factors[2]});
  const Tensor u = where(as_row(dropped), 0, whole[2]);
  return rules::times(u, rules::adjoint_times(u, a));
}

}  // namespace tenfold::linalg
