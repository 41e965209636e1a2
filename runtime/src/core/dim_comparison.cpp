#include "runtime/src/core/dim_bounds.h"
#include "runtime/src/core/dim_piecewise.h"
#include "runtime/src/core/dim_polynomial.h"
#include "tenfold/dim.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

using symbolic::add_scaled;
using symbolic::expand;

/// True if `a + gap <= b` whatever the symbols are.
bool prove_less_equal(Dim a, Dim b, std::int64_t gap) {
  try {
    const symbolic::Polynomial room =
        add_scaled(add_scaled(expand(b), expand(a), -1), expand(gap), -1);
    return symbolic::bounds_show_nonnegative(room) || symbolic::pieces_show_nonnegative(room);
  } catch (const ShapeError&) {
    // That the difference overflows says nothing about the sizes themselves.
    return false;
  }
}

}  // namespace

Truth is_less_equal(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) return a.bits() <= b.bits() ? Truth::Yes : Truth::No;
  if (prove_less_equal(a, b, 0)) return Truth::Yes;
  return prove_less_equal(b, a, 1) ? Truth::No : Truth::Unknown;
}

Truth is_equal(Dim a, Dim b) {
  if (a == b) return Truth::Yes;
  const Truth below = is_less_equal(a, b);
  const Truth above = is_less_equal(b, a);
  if (below == Truth::No || above == Truth::No) return Truth::No;
  return below == Truth::Yes && above == Truth::Yes ? Truth::Yes : Truth::Unknown;
}

}  // namespace tenfold
