#include "tenfold/library_extensions.h"

namespace tenfold {

std::vector<Extension> library_extensions() {
  std::vector<Extension> all;
  return all;
}

}  // namespace tenfold
