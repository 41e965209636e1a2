#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "runtime/src/core/dim_polynomial.h"

// Slicing and joining one axis, again and again, nests its size in ever more minima and maxima.
// As a function of one size that stays piecewise linear, which has a flat and exact form.

namespace tenfold::symbolic {

/// offset + slope t + Σ change max(t - place, 0), where t is `base`.
struct Piecewise {
  /// It has no constant term, and is empty if the function is a constant.
  Polynomial base = {};
  /// If so, nothing is said of t below 0, and every place is above it.
  bool base_is_nonnegative = true;
  Dim offset = 0;
  Dim slope = 0;
  /// The change of slope at each place where it is not 0.
  std::map<std::int64_t, Dim> kinks = {};
};

/// Whether a term is a multiple of one minimum or maximum.
bool has_extremum(const Polynomial& polynomial);

/// Nothing if it depends on more than one size, has very many pieces, or overflows.
std::optional<Piecewise> as_piecewise(const Polynomial& polynomial);

/// True if it has an extremum, is piecewise linear and is nowhere below 0.
bool pieces_show_nonnegative(const Polynomial& polynomial);

}  // namespace tenfold::symbolic
