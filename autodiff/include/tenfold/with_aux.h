#pragma once

#include <tuple>

#include "tenfold/tree.h"

namespace tenfold {

/// A function returns `WithAux{value, aux}` to have only `value` differentiated, and the tree `aux`
/// passed through: this is JAX's `has_aux`. Transforms that give the function's result give all of
/// this, and those that give only a derivative give `WithAux{derivative, aux}`.
template <class Value, class Aux>
struct WithAux {
  Value value;
  Aux aux;
};

template <class Value, class Aux>
WithAux(Value, Aux) -> WithAux<Value, Aux>;

template <class Value, class Aux>
inline constexpr auto tree_members<WithAux<Value, Aux>> =
    std::tuple(&WithAux<Value, Aux>::value, &WithAux<Value, Aux>::aux);

}  // namespace tenfold
