#pragma once

#include <initializer_list>
#include <utility>

#include "python/src/module.h"

namespace tenfold::python {

// Each adds one module, such as `tenfold.linalg`, to the package.

void bind_fft(nb::module_& package);
void bind_linalg(nb::module_& package);
void bind_sparse(nb::module_& package);

/// Adds `conv` to the package itself.
void bind_convolution(nb::module_& package);

/// A named tuple of tensors, for a function with several results. The class lasts for good.
class ResultType {
 public:
  ResultType(nb::module_& module, const char* name, std::initializer_list<const char*> fields,
             const char* doc);

  template <class... Values>
  nb::object operator()(Values&&... values) const {
    return type_(std::forward<Values>(values)...);
  }

 private:
  nb::handle type_;
};

}  // namespace tenfold::python
