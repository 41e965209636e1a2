#pragma once

#include <string_view>

#include "python/src/module.h"
#include "tenfold/tensor.h"

// A tensor on the tape may be read on purpose, by `item`, `tolist`, `np.asarray` or DLPack. Where
// it would be read as a step of a computation, its gradient would be lost unseen, so it refuses.

namespace tenfold::python {

/// Throws ArgumentError, in the name of `reader`, if the tape is following `x`.
void check_no_gradient_is_lost(std::string_view reader, const Tensor& x);

/// `np.asarray(source)`, during which `check_export_to_numpy` refuses in the name of `op`.
nb::object read_with_numpy(const char* op, nb::handle source);

/// It also tells whoever gave NumPy a traced tensor to call Tenfold's function instead.
void check_export_to_numpy(const Tensor& x);

/// `__array_wrap__`, through which NumPy passes what a ufunc has made of a tensor.
nb::object check_numpy_result(const Tensor& x, nb::handle array, nb::handle context,
                              nb::handle return_scalar);

/// `__array_function__`: NumPy's own function, unless it makes floats of a tensor on the tape.
nb::object call_numpy_function(nb::handle self, nb::handle function, nb::handle types,
                               const nb::tuple& positional, const nb::dict& keywords);

}  // namespace tenfold::python
