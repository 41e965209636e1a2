#include "runtime/src/files/runtime_folder.h"

#include <dlfcn.h>

#include <array>
#include <climits>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// An address that is surely in this library. That of an exported function may be in the program.
constexpr char mark = 0;

}  // namespace

// The library's name may be relative, but its origin is not.
std::string runtime_folder() {
  Dl_info symbol = {};
  void* library = nullptr;
  std::array<char, PATH_MAX> origin = {};
  ensure(dladdr1(&mark, &symbol, &library, RTLD_DL_LINKMAP) != 0 &&
             dlinfo(library, RTLD_DI_ORIGIN, origin.data()) == 0,
         "the runtime has a folder");
  return origin.data();
}

}  // namespace tenfold
