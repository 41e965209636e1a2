#include "tenfold/detail/differentiated_call.h"

#include "runtime/src/core/fail.h"

namespace tenfold::detail {

void check_has_no_floats(std::string_view op, std::size_t argument, std::string_view structure) {
  if (!has_static_float(structure)) return;
  fail<ArgumentError>(
      "{}: argument {} holds plain numbers but no tensor, and a number inside a tree is static; "
      "make tensors of them with scalar() or tensor()",
      op, argument);
}

}  // namespace tenfold::detail
