#pragma once

#include "extensions/fft/cpu/isa/lane_fft.h"
#include "extensions/fft/cpu/isa/resources.h"

// Complex transforms along the middle axis of an array [outer, length, inner]. Its lines are
// numbered in the order in which they start, and a group is `width` lines in a row.

namespace tenfold::fft::TENFOLD_ISA {

/// One thread's memory for some groups of lines.
template <class T>
class Groups {
 public:
  static constexpr int most = 4;

  /// Each group has room for a pack more than its length, which a real transform needs.
  Groups(const LaneFft<T>& fft, int count)
      : fft_(fft), memory_((count + 1) * pitch(fft) + fft.scratch_packs()) {
    for (int group = 0; group < count; ++group) groups_[group] = &memory_[group * pitch(fft)];
    spare_ = &memory_[count * pitch(fft)];
    scratch_ = spare_ + pitch(fft);
  }

  Pack<T>* operator[](int group) const { return groups_[group]; }
  /// As large as a group, and holds nothing of use.
  Pack<T>* spare() const { return spare_; }
  /// This may move the group.
  void transform(int group) { fft_(groups_[group], spare_, scratch_); }

 private:
  /// Groups that lay a power of two apart would compete for the same sets of the cache.
  static std::int64_t pitch(const LaneFft<T>& fft) { return fft.length() + 9; }

  const LaneFft<T>& fft_;
  Buffer<Pack<T>> memory_;
  Pack<T>* groups_[most] = {};
  Pack<T>* spare_;
  Pack<T>* scratch_;
};

template <class T>
class Columns {
 public:
  Columns(const LaneFft<T>& fft, std::int64_t outer, std::int64_t inner)
      : fft_(fft), length_(fft.length()), inner_(inner), lines_(outer * inner) {}

  /// The output may be the input.
  void transform(const T* input, T* output, T scale, const Threads& threads) const {
    for_each_bunch(input, threads, [&](const Groups<T>& groups, std::int64_t line, int count) {
      store(groups, line, count, scale, output);
    });
  }

  /// Calls `finish(groups, first_line, count)` with `count` groups that have been transformed.
  template <class Finish>
  void for_each_bunch(const T* input, const Threads& threads, const Finish& finish) const {
    // Each visit to a row takes several cache lines, if that many groups fit in the second cache.
    const int bunch = length_ <= 1024 ? Groups<T>::most : length_ <= 2048 ? 2 : 1;
    const std::int64_t total = (lines_ + width<T> - 1) / width<T>;
    const auto run = [&](std::int64_t begin, std::int64_t end) {
      Groups<T> groups(fft_, bunch);
      const std::int64_t last = std::min(end * bunch, total);
      for (std::int64_t group = begin * bunch; group < last;) {
        const std::int64_t line = group * width<T>;
        const auto count = static_cast<int>(std::clamp<std::int64_t>(
            whole_groups_at(line), 1, std::min<std::int64_t>(bunch, last - group)));
        load(input, line, count, groups);
        for (int each = 0; each < count; ++each) groups.transform(each);
        finish(groups, line, count);
        group += count;
      }
    };
    threads.split((total + bunch - 1) / bunch, bunch * width<T> * length_, run);
  }

 private:
  static constexpr int prefetch_rows = 8;

  /// How many groups from this line on lie side by side.
  std::int64_t whole_groups_at(std::int64_t line) const {
    return (inner_ - line % inner_) / width<T>;
  }

  std::int64_t start_of(std::int64_t line) const {
    return 2 * (line / inner_ * length_ * inner_ + line % inner_);
  }

  /// Lanes beyond the last line repeat it.
  std::array<std::int64_t, width<T>> starts_of_group(std::int64_t line) const {
    std::array<std::int64_t, width<T>> starts;
    for (int lane = 0; lane < width<T>; ++lane) {
      starts[lane] = start_of(std::min(line + neighbour_in<T>(lane), lines_ - 1));
    }
    return starts;
  }

  void load(const T* input, std::int64_t line, int count, const Groups<T>& groups) const {
    const std::int64_t length = length_;
    const std::int64_t step = 2 * inner_;
    if (whole_groups_at(line) == 0) {
      const auto starts = starts_of_group(line);
      Pack<T>* const to = groups[0];
      for (std::int64_t i = 0; i < length; ++i, input += step) {
        T neighbours[2 * width<T>];
#pragma GCC unroll 8
        for (int lane = 0; lane < width<T>; ++lane) {
          std::memcpy(neighbours + 2 * neighbour_in<T>(lane), input + starts[lane], 2 * sizeof(T));
        }
        to[i] = load_pack(neighbours);
      }
      return;
    }
    const T* row = input + start_of(line);
    for (std::int64_t i = 0; i < length; ++i, row += step) {
      const T* const ahead = i + prefetch_rows < length ? row + prefetch_rows * step : row;
      for (int group = 0; group < count; ++group) {
        __builtin_prefetch(ahead + 2 * width<T> * group);
        groups[group][i] = load_pack(row + 2 * width<T> * group);
      }
    }
  }

  void store(const Groups<T>& groups, std::int64_t line, int count, T scale, T* output) const {
    const std::int64_t length = length_;
    const std::int64_t step = 2 * inner_;
    if (whole_groups_at(line) == 0) {
      const auto starts = starts_of_group(line);
      const Pack<T>* const from = groups[0];
      for (std::int64_t i = 0; i < length; ++i, output += step) {
        T neighbours[2 * width<T>];
        store_pack(neighbours, scaled(from[i], scale));
#pragma GCC unroll 8
        for (int lane = 0; lane < width<T>; ++lane) {
          std::memcpy(output + starts[lane], neighbours + 2 * neighbour_in<T>(lane), 2 * sizeof(T));
        }
      }
      return;
    }
    T* row = output + start_of(line);
    for (std::int64_t i = 0; i < length; ++i, row += step) {
      const T* const ahead = i + prefetch_rows < length ? row + prefetch_rows * step : row;
      for (int group = 0; group < count; ++group) {
        __builtin_prefetch(ahead + 2 * width<T> * group, 1);
        store_pack(row + 2 * width<T> * group, scaled(groups[group][i], scale));
      }
    }
  }

  const LaneFft<T>& fft_;
  std::int64_t length_;
  std::int64_t inner_;
  std::int64_t lines_;
};

}  // namespace tenfold::fft::TENFOLD_ISA
