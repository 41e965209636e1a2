#include "runtime/src/files/tensors/hdf5_library.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold::tensor_files::hdf5 {
namespace {

/// H5E_error2_t.
struct Complaint {
  Id error_class, major, minor;
  unsigned line;
  const char *function, *file, *description;
};

void* open_library() {
  if (const char* const path = std::getenv("TENFOLD_HDF5_LIBRARY");
      path != nullptr && *path != '\0') {
    if (void* const handle = dlopen(path, RTLD_NOW | RTLD_LOCAL)) return handle;
    fail<UnsupportedError>("TENFOLD_HDF5_LIBRARY cannot be opened: {}", dlerror());
  }
  // Those of the versions 2, 1.14, 1.12 and 1.10. Debian adds "_serial".
  for (const char* const version : {".320", ".310", ".200", ".103", ""}) {
    for (const char* const name : {"libhdf5", "libhdf5_serial"}) {
      const std::string file = fmt::format("{}.so{}", name, version);
      if (void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    }
  }
  fail<UnsupportedError>(
      "the HDF5 library was not found; install it, as with `apt-get install libhdf5-dev`, or set "
      "TENFOLD_HDF5_LIBRARY to its file");
}

struct Library {
  Library() {
    unsigned major = 0, minor = 0, release = 0;
    function<int(unsigned*, unsigned*, unsigned*)>("H5get_libversion")(&major, &minor, &release);
    if (major == 1 && minor < 10)
      fail<UnsupportedError>("HDF5 is of version 1.{}, but 1.10 is needed", minor);
#define TENFOLD_X(Result, name, ...) table.name = function<Result(__VA_ARGS__)>(#name);
    TENFOLD_HDF5_FUNCTIONS(TENFOLD_X)
#undef TENFOLD_X
  }

  void* address(const std::string& symbol) const {
    // A function that has gained a second version may have only numbered names.
    for (const char* const number : {"", "2"}) {
      if (void* const found = dlsym(handle, (symbol + number).c_str())) return found;
    }
    fail<UnsupportedError>("the HDF5 library lacks {}", symbol);
  }

  template <class Function>
  Function* function(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol));
  }

  using Walker = int(unsigned, const Complaint*, void*);

  void* handle = open_library();
  Functions table = {};
  int (*start)() = function<int()>("H5open");
  int (*release_id)(Id) = function<int(Id)>("H5Idec_ref");
  int (*get_printer)(Id, void**, void**) = function<int(Id, void**, void**)>("H5Eget_auto2");
  int (*set_printer)(Id, void*, void*) = function<int(Id, void*, void*)>("H5Eset_auto2");
  int (*walk_errors)(Id, int, Walker*, void*) = function<int(Id, int, Walker*, void*)>("H5Ewalk2");
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

Mutex turn;
thread_local int sessions = 0;

}  // namespace

const Functions& functions() { return library().table; }

Id predefined(const char* symbol) { return *static_cast<const Id*>(library().address(symbol)); }

void* find(const char* symbol) { return library().address(symbol); }

std::int64_t checked(std::int64_t result) {
  if (result >= 0) return result;
  // It walks up from where the fault was found, and that is what names the cause.
  std::string reason;
  const auto note = [](unsigned depth, const Complaint* complaint, void* text) {
    if (depth == 0 && complaint->description != nullptr) {
      *static_cast<std::string*>(text) = complaint->description;
    }
    return 0;
  };
  library().walk_errors(by_default, 0, note, &reason);
  fail<FileError>("HDF5 reports {}", shown(reason));
}

Session::Session() {
  const Library& loaded = library();
  if (sessions++ == 0) turn.lock();
  loaded.start();
  loaded.get_printer(by_default, &printer_, &printer_data_);
  loaded.set_printer(by_default, nullptr, nullptr);
}

Session::~Session() {
  library().set_printer(by_default, printer_, printer_data_);
  if (--sessions == 0) turn.unlock();
}

Handle::~Handle() {
  if (id_ >= 0) library().release_id(id_);
}

}  // namespace tenfold::tensor_files::hdf5
