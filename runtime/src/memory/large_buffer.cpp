#include "runtime/src/memory/large_buffer.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "runtime/src/memory/poison.h"

namespace tenfold {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

// Buffers that start at one offset in their pages compete for the same cache sets when a loop
// streams through them together. So starts take turns among the sets of L1, which repeat every
// 4 KiB, and inside huge pages among those of L2 as well.
constexpr std::size_t stagger_turns = 16;
constexpr std::size_t l1_period = 4096;
constexpr std::size_t l1_stagger = l1_period / stagger_turns;
constexpr std::size_t l2_stagger = l1_period + l1_stagger;

std::size_t next_turn() {
  static constinit std::atomic<std::size_t> buffers = 0;
  // A step coprime to the number of turns visits them all, and keeps neighbours far apart.
  return buffers.fetch_add(7, std::memory_order_relaxed) % stagger_turns;
}

std::size_t padding_to(const void* address, std::size_t boundary) {
  return (boundary - reinterpret_cast<std::uintptr_t>(address) % boundary) % boundary;
}

std::size_t mapped_bytes(std::size_t capacity) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (capacity + stagger_turns * l2_stagger + page - 1) / page * page;
}

LargeBuffer map_huge_pages(std::size_t capacity) {
  const std::size_t length = mapped_bytes(capacity);
  void* const mapping =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return {};
  const std::size_t before = padding_to(mapping, huge_page);
  std::byte* const base = static_cast<std::byte*>(mapping) + before;
  if (before > 0) munmap(mapping, before);
  munmap(base + length, huge_page - before);
  madvise(base, length, MADV_HUGEPAGE);
  return {base, base + next_turn() * l2_stagger, capacity};
}

LargeBuffer take_from_heap(std::size_t capacity) {
  auto* const base = static_cast<std::byte*>(std::malloc(capacity + l1_period));
  if (base == nullptr) return {};
  const std::size_t offset = (padding_to(base, l1_period) + next_turn() * l1_stagger) % l1_period;
  return {base, base + offset, capacity};
}

}  // namespace

std::size_t system_memory_bytes() {
  struct sysinfo machine = {};
  if (sysinfo(&machine) != 0) return std::numeric_limits<std::size_t>::max() / 4;
  return (std::size_t{machine.totalram} + machine.totalswap) * machine.mem_unit;
}

LargeBuffer take_from_system(std::size_t capacity) noexcept {
  return capacity >= huge_page ? map_huge_pages(capacity) : take_from_heap(capacity);
}

void release_to_system(const LargeBuffer& buffer) noexcept {
  unpoison(buffer.data, buffer.capacity);
  if (buffer.capacity >= huge_page) {
    munmap(buffer.base, mapped_bytes(buffer.capacity));
  } else {
    std::free(buffer.base);
  }
}

}  // namespace tenfold
