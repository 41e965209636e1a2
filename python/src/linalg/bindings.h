#pragma once

#include <optional>
#include <string_view>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/linalg/factorisations.h"

namespace tenfold::python {

// Each adds one part of `tenfold.linalg`.

void bind_factorisations(nb::module_& module);
void bind_linalg_functions(nb::module_& module);
void bind_truncation(nb::module_& module);
void bind_krylov(nb::module_& module);

linalg::QrOptions qr_options(std::string_view mode, bool fix_phases, bool nan_on_failure);

/// Calls `compute`, and lets other threads run meanwhile unless its operands are tiny. The cost
/// of a factorisation grows faster than its operands' size, so the bar is that of a contraction.
template <class Compute>
auto factoring(const Tensor& a, const Tensor& b, Compute compute) {
  const Unlocked others_run(Work::of_all_pairs(a, b).is_large());
  return compute();
}
template <class Compute>
auto factoring(const Tensor& a, Compute compute) {
  return factoring(a, a, compute);
}

inline std::optional<double> optional_real(nb::handle source) {
  if (source.is_none()) return std::nullopt;
  return real_number(source);
}

}  // namespace tenfold::python
