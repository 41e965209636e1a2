#include "runtime/src/cpu/ordering/radix_sort.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"

// The most significant digit goes first, and is taken from the range that the keys really span. So
// the passes are as many as it takes to tell keys apart, however wide they are.

namespace tenfold::cpu_kernels {
namespace {

/// A bucket of no more entries is sorted by insertion.
constexpr std::int64_t small_bucket = 20;
constexpr int most_digit_bits = 11;
/// The buckets of a sort this long are shared among threads, each of which needs counters.
constexpr std::int64_t long_sort = std::int64_t{1} << 15;
constexpr int most_workers = 16;

int digit_bits(std::int64_t count) {
  return std::min<int>(most_digit_bits, std::bit_width(static_cast<std::uint64_t>(count)));
}

/// Enough for nested passes, whose digits are no wider than the first and have 64 bits in all.
std::int64_t counters_for(std::int64_t count) {
  if (count <= small_bucket) return 0;
  return ceil_divide(64, digit_bits(count)) << digit_bits(count);
}

/// Entries, as much spare room, and the place for the first `wanted` of their sorted positions.
struct Run {
  SortEntry* entries;
  SortEntry* spare;
  std::int64_t* positions;
  std::int64_t count;
  std::int64_t wanted;

  Run part(std::int64_t begin, std::int64_t end) const {
    return {entries + begin, spare + begin, positions + std::min(begin, wanted), end - begin,
            std::clamp<std::int64_t>(wanted - begin, 0, end - begin)};
  }
};

void write_positions(const Run run) {
  for (std::int64_t i = 0; i < run.wanted; ++i) run.positions[i] = run.entries[i].position;
}

void sort_by_insertion(const Run run) {
  for (std::int64_t i = 1; i < run.count; ++i) {
    const SortEntry entry = run.entries[i];
    std::int64_t place = i;
    for (; place > 0 && entry.key < run.entries[place - 1].key; --place) {
      run.entries[place] = run.entries[place - 1];
    }
    run.entries[place] = entry;
  }
  write_positions(run);
}

/// Moves the entries into buckets in the spare room, which they change places with, and notes where
/// each bucket ends. It gives the number of buckets that are left to sort.
std::int64_t distribute(Run& run, std::int64_t* ends) {
  const SortEntry* const entries = run.entries;
  SortEntry* const moved = run.spare;
  const std::int64_t count = run.count;
  std::uint64_t least = entries[0].key;
  std::uint64_t greatest = least;
  for (std::int64_t i = 1; i < count; ++i) {
    least = std::min(least, entries[i].key);
    greatest = std::max(greatest, entries[i].key);
  }
  if (least == greatest) return 0;
  const int shift =
      std::max(static_cast<int>(std::bit_width(greatest - least)) - digit_bits(count), 0);
  const auto buckets = static_cast<std::int64_t>((greatest - least) >> shift) + 1;
  std::fill_n(ends, buckets, 0);
  for (std::int64_t i = 0; i < count; ++i) ++ends[(entries[i].key - least) >> shift];
  for (std::int64_t i = 0, start = 0; i < buckets; ++i) start += std::exchange(ends[i], start);
  if (count >= long_sort) check_interrupt();
  for (std::int64_t i = 0; i < count; ++i) {
    moved[ends[(entries[i].key - least) >> shift]++] = entries[i];
  }
  std::swap(run.entries, run.spare);
  return shift == 0 ? 0 : buckets;
}

void sort_run(Run run, std::int64_t* counters);

/// Sorts the buckets from `first` up to `last`. Small neighbours take one insertion sort together.
void sort_buckets(const Run& run, const std::int64_t* ends, std::int64_t first, std::int64_t last,
                  std::int64_t* counters) {
  std::int64_t begin = first == 0 ? 0 : ends[first - 1];
  std::int64_t unsorted = begin;
  for (std::int64_t i = first; i < last && begin < run.wanted; begin = ends[i++]) {
    if (ends[i] - begin <= small_bucket) continue;
    sort_by_insertion(run.part(unsorted, begin));
    sort_run(run.part(begin, ends[i]), counters);
    unsorted = ends[i];
  }
  sort_by_insertion(run.part(unsorted, begin));
}

void sort_run(Run run, std::int64_t* counters) {
  if (run.count <= small_bucket) return sort_by_insertion(run);
  const std::int64_t buckets = distribute(run, counters);
  if (buckets == 0) return write_positions(run);
  sort_buckets(run, counters, 0, buckets, counters + buckets);
}

/// A task sorts the buckets that end among its entries.
void sort_long_run(Run run, std::int64_t* counters) {
  const std::int64_t buckets = distribute(run, counters);
  if (buckets == 0) return write_positions(run);
  const auto sort_range = [&](std::int64_t begin, std::int64_t end, int worker) {
    const auto buckets_within = [&](std::int64_t entries) {
      return std::upper_bound(counters, counters + buckets, entries) - counters;
    };
    sort_buckets(run, counters, buckets_within(begin), buckets_within(end),
                 counters + buckets + worker * counters_for(run.count));
  };
  parallel_for_workers(run.count, long_sort / 8, most_workers, sort_range);
}

}  // namespace

std::int64_t radix_sort_bytes(std::int64_t capacity) {
  const std::int64_t counters =
      counters_for(capacity) * (capacity < long_sort ? 1 : most_workers + 1);
  return 64 * ceil_divide(2 * capacity * std::int64_t{sizeof(SortEntry)} + 8 * counters, 64);
}

void radix_sort(std::byte* room, std::int64_t count, std::int64_t wanted, std::int64_t* positions) {
  auto* const entries = reinterpret_cast<SortEntry*>(room);
  auto* const counters = reinterpret_cast<std::int64_t*>(entries + 2 * count);
  const Run run = {entries, entries + count, positions, count, wanted};
  if (count >= long_sort) return sort_long_run(run, counters);
  sort_run(run, counters);
}

}  // namespace tenfold::cpu_kernels
