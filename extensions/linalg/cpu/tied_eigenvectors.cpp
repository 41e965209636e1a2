#include "extensions/linalg/cpu/tied_eigenvectors.h"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/functions/phases.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/linalg/factorisations.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::cpu {
namespace {

using Group = std::vector<std::int64_t>;

/// Vectors whose least singular value is below this would cost derivatives more than a digit.
constexpr double least_independence = 0.1;

/// The sets of two or more positions whose values are linked by ties.
template <class Real>
std::vector<Group> tied_groups(std::span<const std::complex<Real>> values) {
  Real largest = 0;
  for (const std::complex<Real> value : values) largest = std::max(largest, std::abs(value));
  const auto tolerance = static_cast<Real>(largest * rules::tie_share(dtype_of<Real>));
  std::vector<Group> groups;
  std::vector<bool> is_taken(values.size());
  Group group;
  for (std::int64_t first = 0; first < std::ssize(values); ++first) {
    if (is_taken[first]) continue;
    group.assign(1, first);
    for (std::size_t member = 0; member < group.size(); ++member) {
      for (std::int64_t other = first + 1; other < std::ssize(values); ++other) {
        const std::complex<Real> gap = values[other] - values[group[member]];
        const bool is_tied = std::abs(gap.real()) <= tolerance && std::abs(gap.imag()) <= tolerance;
        if (!is_tied || is_taken[other]) continue;
        is_taken[other] = true;
        group.push_back(other);
      }
    }
    if (group.size() > 1) groups.push_back(group);
  }
  return groups;
}

/// `count` orthonormal eigenvectors of `a` for this value, or none if it does not have that many.
Tensor eigenspace(const Tensor& a, const Tensor& value, std::int64_t count) {
  const auto [u, s, vh] = svd(a - value * identity_like(a), {.nan_on_failure = true});
  const Tensor tolerance = (s[0] + abs(value)) * rules::tie_share(a.dtype());
  if (!(s[-count] <= tolerance).item<bool>()) return {};
  const Tensor vectors = adjoint(vh[Slice{-count}]);
  return vectors * conj(phases_of_columns(vectors));
}

/// The results are dense, with `n` values for each matrix. `operand` is called if it is needed.
template <class Real>
void separate(std::span<const std::complex<Real>> all_values, std::complex<Real>* all_vectors,
              std::int64_t n, const std::function<Tensor()>& operand) {
  using Complex = std::complex<Real>;
  Tensor matrices;
  for (std::int64_t item = 0; item * n < std::ssize(all_values); ++item) {
    const auto values = all_values.subspan(item * n, n);
    Complex* const vectors = all_vectors + (item * n * n);
    for (const Group& group : tied_groups<Real>(values)) {
      const Tensor given = take(borrow(vectors, {n, n}), tensor(group), 1);
      if (svdvals(given, {.nan_on_failure = true})[-1].item<Real>() >= least_independence) continue;
      if (!matrices.defined()) matrices = reshape(operand(), {-1, n, n});
      const Tensor better = eigenspace(matrices[item], scalar(values[group[0]], dtype_of<Complex>),
                                       std::ssize(group));
      if (!better.defined()) continue;
      const std::vector<Complex> elements = better.to_vector<Complex>();
      const Complex* next = elements.data();
      for (std::int64_t row = 0; row < n; ++row) {
        for (const std::int64_t column : group) vectors[(row * n) + column] = *next++;
      }
    }
  }
}

template <class Real>
void separate_results(const CpuKernelContext& context) {
  const ArrayView values = context.result<std::complex<Real>>(0);
  separate<Real>({values.data(), static_cast<std::size_t>(values.size())},
                 context.result<std::complex<Real>>(1).data(), values.size(-1),
                 [&] { return context.operand_tensor(0); });
}

template <class Real>
Tensor separated(const Tensor& a, const Tensor& values, const Tensor& vectors) {
  const std::int64_t n = values.size(-1);
  const std::vector all_values = values.to_vector<std::complex<Real>>();
  bool has_ties = false;
  for (std::int64_t first = 0; first < std::ssize(all_values) && !has_ties; first += n) {
    has_ties = !tied_groups<Real>(std::span(all_values).subspan(first, n)).empty();
  }
  if (!has_ties) return vectors;
  std::vector all_vectors = vectors.to_vector<std::complex<Real>>();
  separate<Real>(all_values, all_vectors.data(), n, [&] { return a.to(tenfold::cpu()); });
  return tensor(all_vectors, vectors.shape()).to(vectors.device());
}

}  // namespace

void separate_tied_eigenvectors(const CpuKernelContext& context) {
  if (context.result(0).dtype() == complex64) {
    separate_results<float>(context);
  } else {
    separate_results<double>(context);
  }
}

Tensor with_tied_eigenvectors_separated(const Tensor& a, const Tensor& values,
                                        const Tensor& vectors) {
  return values.dtype() == complex64 ? separated<float>(a, values, vectors)
                                     : separated<double>(a, values, vectors);
}

}  // namespace tenfold::linalg::cpu
