#pragma once

#include "runtime/src/files/tensors/hdf5_library.h"
#include "tenfold/dtype.h"

// As in h5py, a bool is an enum of FALSE and TRUE, and a complex number a compound of r and i.

namespace tenfold::tensor_files::hdf5 {

/// Throws DTypeError if there is none.
Handle type_for(DType dtype);

/// The dtype that a file's type is read as. Throws FileError if there is none.
DType dtype_for(Id type);

/// The type in memory to which the library converts that of the file.
Handle type_to_read(Id type);

}  // namespace tenfold::tensor_files::hdf5
