// Preloaded or linked first, this stands in front of `Executable::run` and of the C library, and
// counts the allocations and the locks that the calls make. It reports when the process ends.

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "tenfold/detail/interrupts.h"
#include "tenfold/executable.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);
}
// NOLINTEND(readability-identifier-naming)

namespace {

/// What happens on a thread that is in a call, and on any thread while one is.
struct Count {
  std::atomic<long> on_callers = 0;
  std::atomic<long> anywhere = 0;
};

struct Counts {
  std::atomic<long> calls = 0;
  Count allocations;
  Count locks;
};

constinit Counts counts;
constinit std::atomic<int> running = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local int depth = 0;

void note(Count& count) {
  if (depth > 0) ++count.on_callers;
  if (running > 0) ++count.anywhere;
}

/// A guarded static would take a lock.
template <auto Own>
auto hidden_by(const char* name) {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(Own)>(found.load());
}

struct Call {
  Call() {
    ++counts.calls;
    ++depth;
    ++running;
  }
  ~Call() {
    --running;
    --depth;
  }
};

/// The linker that a compile starts is not to be counted.
[[gnu::constructor]] void spare_children() { unsetenv("LD_PRELOAD"); }

[[gnu::destructor]] void report() {
  std::fprintf(stderr, "calls %ld, allocations %ld, locks %ld\n", counts.calls.load(),
               counts.allocations.on_callers.load(), counts.locks.on_callers.load());
}

}  // namespace

void tenfold::Executable::run(BufferList<InputBuffer> inputs, BufferList<OutputBuffer> outputs,
                              Workspace& workspace) const {
  using Run =
      void (*)(const Executable*, BufferList<InputBuffer>, BufferList<OutputBuffer>, Workspace&);
  static const auto real = reinterpret_cast<Run>(
      dlsym(RTLD_NEXT,
            "_ZNK7tenfold10Executable3runENS_10BufferListINS_11InputBufferEEENS1_INS_"
            "12OutputBufferEEERNS_9WorkspaceE"));
  const Call call;
  real(this, inputs, outputs, workspace);
}

extern "C" {

void tenfold_stop_checking_interrupts() { tenfold::detail::set_interrupt_check(nullptr); }

long tenfold_counted_calls() { return counts.calls; }
long tenfold_counted_allocations() { return counts.allocations.anywhere; }
long tenfold_counted_locks() { return counts.locks.anywhere; }

void* malloc(std::size_t bytes) noexcept {
  note(counts.allocations);
  return __libc_malloc(bytes);
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  note(counts.allocations);
  return __libc_calloc(count, bytes);
}

void* realloc(void* memory, std::size_t bytes) noexcept {
  note(counts.allocations);
  return __libc_realloc(memory, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  note(counts.allocations);
  return __libc_memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}

// The library's own allocator takes a lock, so this also sees a buffer that comes from its cache.
int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  note(counts.locks);
  return hidden_by<pthread_mutex_lock>("pthread_mutex_lock")(mutex);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  note(counts.locks);
  return hidden_by<pthread_rwlock_rdlock>("pthread_rwlock_rdlock")(lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  note(counts.locks);
  return hidden_by<pthread_rwlock_wrlock>("pthread_rwlock_wrlock")(lock);
}
}
