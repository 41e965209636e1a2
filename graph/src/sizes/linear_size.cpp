#include "graph/src/sizes/linear_size.h"

#include <string>

namespace tenfold {

std::optional<LinearSize> as_linear_in(Dim symbol, Dim size) {
  const std::string name = to_string(symbol);
  const Dim rest = substitute(size, {{name, 0}});
  const Dim scale = substitute(size, {{name, 1}}) - rest;
  if (!scale.is_static() || size != (scale * symbol) + rest) return std::nullopt;
  return LinearSize{scale, rest};
}

}  // namespace tenfold
