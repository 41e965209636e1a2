#pragma once

#include "tenfold/dim.h"

namespace tenfold {

/// Gives the symbols size1, size2 and so on to sizes that are read from data. All that are alive on
/// a thread share one count, which starts again with the outermost. So a trace has the same names
/// every time, and tracing again adds none to the table of sizes, which is never freed.
class SizeNames {
 public:
  SizeNames();
  ~SizeNames();
  SizeNames(const SizeNames&) = delete;
  SizeNames& operator=(const SizeNames&) = delete;

  /// No symbol of `size` will be given out. This is for those that come from an earlier trace.
  void avoid(Dim size);
  Dim fresh();
};

}  // namespace tenfold
