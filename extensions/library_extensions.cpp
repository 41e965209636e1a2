#include "tenfold/library_extensions.h"

#include "extensions/linalg/ops/ops.h"

namespace tenfold {

std::vector<Extension> library_extensions() {
  std::vector<Extension> all;
  for (const Extension& op : linalg::ops::all()) all.push_back(op);
  return all;
}

}  // namespace tenfold
