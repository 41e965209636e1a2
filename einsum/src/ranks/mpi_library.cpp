#include <dlfcn.h>

#include <filesystem>

#include "einsum/src/ranks/link.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/files/paths.h"

namespace tenfold {
namespace ranks {
namespace {

const MpiLibrary* open_library() {
  Dl_info self = {};
  ensure(dladdr(reinterpret_cast<const void*>(&open_library), &self) != 0,
         "a library can find its own file");
  const auto path = beside(self.dli_fname, "libtenfold_mpi.so");
  // It is never closed, as MPI calls it when it is finalised.
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "tenfold_mpi_library");
  if (entry == nullptr) {
    fail<UnsupportedError>(
        "Communicator: the MPI component cannot be loaded ({}); install MPI with its headers, and "
        "build with TENFOLD_WITH_MPI=ON",
        dlerror());
  }
  return reinterpret_cast<decltype(&tenfold_mpi_library)>(entry)();
}

}  // namespace

const MpiLibrary& mpi_library() {
  static const MpiLibrary* const library = open_library();
  return *library;
}

}  // namespace ranks

bool mpi::is_available() {
  try {
    ranks::mpi_library();
    return true;
  } catch (const UnsupportedError&) {
    return false;
  }
}

}  // namespace tenfold
