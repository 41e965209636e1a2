#include "python/src/transforms/callbacks.h"

#include <string>

#include "python/src/conversions.h"

namespace tenfold::python {

void check_callable(std::string_view op, nb::handle function) {
  if (PyCallable_Check(function.ptr()) == 0) {
    throw DTypeError(std::string(op) + ": expected a function, not " + class_name(function));
  }
}

std::pair<nb::object, nb::object> as_pair(std::string_view op, nb::handle result,
                                          std::string_view expected) {
  if (!is_list_or_tuple(result) || nb::len(result) != 2) {
    throw ArgumentError(std::string(op) + ": " + std::string(expected) +
                        ", but it returned the structure " + outline(result));
  }
  return {result[0], result[1]};
}

}  // namespace tenfold::python
