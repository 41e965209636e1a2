#pragma once

#include <cstdint>
#include <string_view>

#include "tenfold/dim.h"

/// Definite answers about sizes, for language bindings. It is not a stable interface.
///
/// An answer that does not follow from the expressions comes from the hints of the current trace,
/// and becomes a constraint of that trace, called a guard. If some symbol has no hint, it is a
/// ShapeError. `asker` names what needs the answer, as in "int()".
namespace tenfold::detail {

bool decide_equal(std::string_view asker, Dim a, Dim b);
bool decide_less_equal(std::string_view asker, Dim a, Dim b);
std::int64_t decide_value(std::string_view asker, Dim size);

}  // namespace tenfold::detail
