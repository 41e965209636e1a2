#include "runtime/src/threads/large_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <exception>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// Only the pages that are touched take memory.
constexpr std::size_t stack_bytes = std::size_t{16} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

struct Visit {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

/// `makecontext` passes no pointers.
constinit thread_local Visit* starting = nullptr;

void run_visit() {
  Visit& visit = *starting;
  try {
    visit.work();
  } catch (...) {
    visit.failure = std::current_exception();
  }
}

[[gnu::noinline]] void switch_to(void* stack) {
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = stack_bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_visit, 0);
  swapcontext(&caller, &callee);
}

}  // namespace

void on_large_stack(const std::function<void()>& work) {
  void* const stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED) {
    fail<MemoryError>("cannot map {} bytes for the compiler's stack", stack_bytes);
  }
  mprotect(stack, guard_bytes, PROT_NONE);
  Visit visit{work};
  starting = &visit;
  switch_to(stack);
  starting = nullptr;
  munmap(stack, stack_bytes);
  if (visit.failure) std::rethrow_exception(visit.failure);
}

}  // namespace tenfold
