#include "runtime/src/threads/thread_scopes.h"

#include <utility>

#include "runtime/src/threads/fork.h"
#include "runtime/src/threads/thread_count.h"

namespace tenfold {

ThreadScope::ThreadScope(int count, ParallelFor parallel_for)
    : count_(count), process_(fork_generation()), parallel_for_(std::move(parallel_for)) {
  check_thread_count("ThreadScope", count);
  outer_ = std::exchange(ThreadScopes::innermost, this);
}

ThreadScope::~ThreadScope() {
  // Scopes in coroutines may end in any order.
  ThreadScope** link = &ThreadScopes::innermost;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

const ThreadScope* ThreadScopes::with_parallel_for() {
  const ThreadScope* scope = innermost;
  while (scope != nullptr && !scope->parallel_for_) scope = scope->outer_;
  return scope;
}

const ParallelFor* ThreadScopes::parallel_for(const ThreadScope& scope) {
  return scope.process_ == fork_generation() ? &scope.parallel_for_ : nullptr;
}

}  // namespace tenfold
