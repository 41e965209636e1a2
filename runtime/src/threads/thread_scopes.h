#pragma once

#include "tenfold/threads.h"

namespace tenfold {

/// This thread's stack of scopes.
struct ThreadScopes {
  static constinit inline thread_local ThreadScope* innermost = nullptr;

  static int count(const ThreadScope& scope) { return scope.count_; }

  /// The innermost that has a parallel-for, or null.
  static const ThreadScope* with_parallel_for();
  /// Null if the scope was entered before this process was forked.
  static const ParallelFor* parallel_for(const ThreadScope& scope);
};

}  // namespace tenfold
