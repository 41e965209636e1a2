#include "verify/exhaustion/failing_heap.h"

#include <execinfo.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);
void __libc_free(void* memory);
}
// NOLINTEND(readability-identifier-naming)

namespace {

constinit std::atomic<long> countdown = -1;
constinit std::atomic<long> live = 0;

constinit std::array<void*, 24> failed_in = {};
constinit int failed_depth = 0;

void report_crash(int signal) {
  constexpr std::string_view heading = "It crashed. The last allocation to fail was in:\n";
  if (write(STDERR_FILENO, heading.data(), heading.size()) > 0) {
    backtrace_symbols_fd(failed_in.data(), failed_depth, STDERR_FILENO);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

[[gnu::constructor]] void watch_for_crashes() {
  // The first call loads a library.
  backtrace(failed_in.data(), 1);
  for (const int signal : {SIGABRT, SIGBUS, SIGSEGV}) std::signal(signal, report_crash);
}

bool fails() {
  if (countdown < 0 || countdown.fetch_sub(1) != 0) return false;
  failed_depth = backtrace(failed_in.data(), failed_in.size());
  errno = ENOMEM;
  return true;
}

void* counted(void* memory) {
  if (memory != nullptr) ++live;
  return memory;
}

}  // namespace

namespace tenfold::exhaustion {

void fail_after(long allocations) { countdown = allocations; }
bool stop_failing() { return countdown.exchange(-1) < 0; }
long live_blocks() { return live; }

}  // namespace tenfold::exhaustion

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* malloc(std::size_t bytes) noexcept {
  return fails() ? nullptr : counted(__libc_malloc(bytes));
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return fails() ? nullptr : counted(__libc_calloc(count, bytes));
}

void* realloc(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return malloc(bytes);
  return fails() ? nullptr : __libc_realloc(memory, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return fails() ? nullptr : counted(__libc_memalign(alignment, bytes));
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}

void free(void* memory) noexcept {
  if (memory != nullptr) --live;
  __libc_free(memory);
}

void* mmap(void* address, std::size_t bytes, int access, int flags, int file,
           off_t offset) noexcept {
  if ((flags & MAP_ANONYMOUS) != 0 && fails()) return MAP_FAILED;
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, bytes, access, flags, file, offset));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
