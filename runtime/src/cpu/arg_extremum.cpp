#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/visit_dtype.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr std::int64_t block_length = 512;
constexpr std::int64_t tile_width = 256;
/// The positions that are searched between checks for an interrupt.
constexpr std::int64_t stretch = std::int64_t{1} << 16;

template <class T, bool Greatest>
class Search {
 public:
  Search(const ArrayRef& operand, int axis)
      : length_(operand.extent(axis)),
        step_(byte_stride(operand, axis)),
        fold_(loops().fold(Greatest ? Op::Max : Op::Min, operand.dtype).rows) {}

  /// Searches `count` lines that start `pitch` bytes apart.
  void operator()(const std::byte* start, std::int64_t pitch, std::int64_t count,
                  std::int64_t* positions) const {
    if (step_ == item && length_ >= 32) {
      for (std::int64_t i = 0; i < count; ++i) positions[i] = in_dense_line(start + i * pitch);
    } else if (count < 4 || std::abs(step_) < std::abs(pitch)) {
      for (std::int64_t i = 0; i < count; ++i) {
        positions[i] = in_line(start + i * pitch, step_, length_);
      }
    } else {
      for (std::int64_t i = 0; i < count; i += tile_width) {
        across_lines(start + i * pitch, pitch, std::min(tile_width, count - i), positions + i);
      }
    }
  }

 private:
  static constexpr std::int64_t item = sizeof(T);

  static T read(const std::byte* address) {
    if constexpr (std::is_same_v<T, bool>) {
      return *address != std::byte{0};
    } else {
      return *reinterpret_cast<const T*>(address);
    }
  }

  static bool beats(T challenger, T best) {
    const bool holds = Greatest ? challenger <= best : challenger >= best;
    if constexpr (std::is_floating_point_v<T>) return !holds && !__builtin_isnan(best);
    return !holds;
  }

  static std::int64_t in_line(const std::byte* line, std::int64_t step, std::int64_t length) {
    T best = read(line);
    std::int64_t position = 0;
    for (std::int64_t i = 1;; check_interrupt()) {
      for (const std::int64_t end = i + std::min(stretch, length - i); i < end; ++i) {
        if (const T value = read(line + i * step); beats(value, best)) {
          best = value;
          position = i;
        }
      }
      if (i == length) return position;
    }
  }

  /// Finds the best block with vector code, and only then the element inside it.
  std::int64_t in_dense_line(const std::byte* line) const {
    constexpr std::int64_t block_bytes = block_length * item;
    const std::int64_t blocks = ceil_divide(length_, block_length);
    const auto length_of = [&](std::int64_t block) {
      return std::min(block_length, length_ - block * block_length);
    };
    std::int64_t block = 0;
    if (blocks > 1) {
      std::vector<std::byte> extremes(static_cast<std::size_t>(blocks * item));
      parallel_for(blocks, grain_for(block_bytes), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
          fold_(line + i * block_bytes, 0, 1, length_of(i), extremes.data() + i * item);
        }
      });
      block = in_line(extremes.data(), item, blocks);
    }
    const std::byte* const start = line + block * block_bytes;
    T best = {};
    fold_(start, 0, 1, length_of(block), reinterpret_cast<std::byte*>(&best));
    std::int64_t position = 0;
    while (position + 1 < length_of(block) && beats(best, read(start + position * item)))
      ++position;
    return block * block_length + position;
  }

  void across_lines(const std::byte* start, std::int64_t pitch, std::int64_t count,
                    std::int64_t* positions) const {
    T best[tile_width];
    for (std::int64_t j = 0; j < count; ++j) {
      best[j] = read(start + j * pitch);
      positions[j] = 0;
    }
    for (std::int64_t i = 1; i < length_; ++i) {
      if (i % stretch == 0) check_interrupt();
      const std::byte* const row = start + i * step_;
      for (std::int64_t j = 0; j < count; ++j) {
        if (const T value = read(row + j * pitch); beats(value, best[j])) {
          best[j] = value;
          positions[j] = i;
        }
      }
    }
  }

  std::int64_t length_;
  std::int64_t step_;
  RowFoldLoop fold_;
};

template <bool Greatest>
void find_extremes(const ArrayRef& operand, int axis, const ArrayRef& result) {
  if (is_empty(result)) return;
  ensure(!is_empty(operand), "the axis to search is not empty");
  LoopNest lines;
  for (int other = operand.rank() - 1; other >= 0; --other) {
    if (other != axis) lines.push_back({operand.extent(other), {byte_stride(operand, other)}});
  }
  merge_loops(lines);
  const std::int64_t pitch = innermost(lines).strides[0];
  std::int64_t grain = grain_for(4 * operand.extent(axis) * item_bytes(operand));
  // Neighbouring lines that share cache lines stay on one thread.
  if (std::abs(pitch) < std::abs(byte_stride(operand, axis)))
    grain = std::max(grain, tile_width / 4);
  auto* const positions = reinterpret_cast<std::int64_t*>(result.data);
  visit_working_dtype(operand.dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      const Search<T, Greatest> search(operand, axis);
      parallel_for(count_of(lines), grain, [&](std::int64_t begin, std::int64_t end) {
        for_each_run(
            lines, begin, end, [&](const Odometer& at, std::int64_t done, std::int64_t count) {
              search(operand.data + at.offsets()[0], pitch, count, positions + begin + done);
            });
      });
    } else {
      ensure(false, "the elements to search have an order");
    }
  });
}

}  // namespace

void argmax(const ArrayRef& operand, int axis, const ArrayRef& result) {
  find_extremes<true>(operand, axis, result);
}

void argmin(const ArrayRef& operand, int axis, const ArrayRef& result) {
  find_extremes<false>(operand, axis, result);
}

}  // namespace tenfold::cpu_kernels
