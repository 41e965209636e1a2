#pragma once

#include <cmath>
#include <optional>

#include "extensions/fft/cpu/isa/columns.h"
#include "extensions/fft/cpu/isa/roots.h"

// The complex transform of one contiguous line, on all lanes and threads.

namespace tenfold::fft::TENFOLD_ISA {
namespace {

/// How many rows a line is best folded into, or 0 if no matrix would fill the lanes.
template <class T>
std::int64_t rows_to_fold_into(std::int64_t length) {
  // A group that is not whole has idle lanes, and is moved an element at a time.
  const auto cost_of = [](std::int64_t lines) {
    const std::int64_t paid = lines % width<T> == 0 ? lines : (lines / width<T> + 2) * width<T>;
    return static_cast<double>(paid) / static_cast<double>(lines);
  };
  std::int64_t best = 0;
  double least = INFINITY;
  for (std::int64_t rows = std::max(width<T> / 2 + 1, 3); rows * rows <= length; ++rows) {
    if (length % rows != 0) continue;
    const std::int64_t columns = length / rows;
    const double cost = cost_of(rows) + cost_of(columns) +
                        0.05 * std::log2(static_cast<double>(columns) / static_cast<double>(rows));
    if (cost < least) {
      least = cost;
      best = rows;
    }
  }
  return best;
}

/// Takes the line as a matrix, transforms its columns, multiplies by roots of unity, transposes,
/// and transforms the columns again (Bailey, "FFTs in external or hierarchical memory", 1990).
template <class T>
class FourSteps {
 public:
  FourSteps(std::int64_t length, bool is_forward)
      : rows_(rows_to_fold_into<T>(length)),
        columns_(length / rows_),
        first_(rows_, is_forward),
        second_(columns_, is_forward),
        by_group_((columns_ + width<T> - 1) / width<T> * rows_),
        by_lane_(rows_) {
    const Roots<T> roots(length, is_forward);
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < columns_; column += width<T>) {
        by_group_[column / width<T> * rows_ + row] = roots(row * column);
      }
      for (int lane = 0; lane < width<T>; ++lane) {
        const Parts<T> root = roots(row * neighbour_in<T>(lane));
        by_lane_[row].re[lane] = root.re;
        by_lane_[row].im[lane] = root.im;
      }
    }
  }

  std::size_t bytes() const {
    return first_.bytes() + second_.bytes() + by_group_.bytes() + by_lane_.bytes();
  }

  /// The arrays do not overlap.
  void operator()(const T* input, T* output, T scale, const Threads& threads) const {
    const auto finish = [&](const Groups<T>& groups, std::int64_t column, int count) {
      for (int group = 0; group < count; ++group) {
        turn_and_transpose(groups[group], column + group * width<T>, groups.spare(), output);
      }
    };
    Columns<T>(first_, 1, columns_).for_each_bunch(input, threads, finish);
    Columns<T>(second_, 1, rows_).transform(output, output, scale, threads);
  }

 private:
  void turn_and_transpose(Pack<T>* group, std::int64_t column, Pack<T>* spare, T* output) const {
    const std::int64_t rows = rows_;
    const Parts<T>* const by_group = &by_group_[column / width<T> * rows];
    const Pack<T>* const by_lane = by_lane_.data();
    for (std::int64_t row = 1; row < rows; ++row) {
      group[row] = group[row] * (by_lane[row] * by_group[row]);
    }
    Rows<T> to;
    for (int lane = 0; lane < width<T>; ++lane) {
      const std::int64_t own = column + neighbour_in<T>(lane);
      to[lane] = own < columns_ ? output + 2 * own * rows : reinterpret_cast<T*>(spare);
    }
    store_rows<T>(reinterpret_cast<const Vector<T>*>(group), 2 * rows, 1, to);
  }

  std::int64_t rows_;
  std::int64_t columns_;
  LaneFft<T> first_;
  LaneFft<T> second_;
  /// Each root is the product of these two, which are far smaller than a table of all.
  Buffer<Parts<T>> by_group_;
  Buffer<Pack<T>> by_lane_;
};

/// `output[i] = combine(a[i], b[i])`, for complex numbers. The output may be an operand.
template <class T, class Combine>
void combine_lines(const T* a, const T* b, T* output, std::int64_t count, const Threads& threads,
                   const Combine& combine) {
  threads.split(count / width<T>, 2, [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = 2 * begin * width<T>; i < 2 * end * width<T>; i += 2 * width<T>) {
      store_pack(output + i, combine(load_pack(a + i), load_pack(b + i)));
    }
  });
  for (std::int64_t i = 2 * (count - count % width<T>); i < 2 * count; i += 2) {
    const Parts<T> value = combine(Parts<T>{a[i], a[i + 1]}, Parts<T>{b[i], b[i + 1]});
    output[i] = value.re;
    output[i + 1] = value.im;
  }
}

/// Bluestein's method, for a length with no useful factor: a convolution with a chirp, at a length
/// that has many.
template <class T>
class Chirp {
 public:
  Chirp(std::int64_t length, bool is_forward)
      : length_(length),
        padded_(padded_length(length)),
        fft_(padded_, true),
        chirp_(2 * length),
        spectrum_(2 * padded_) {
    const Roots<T> roots(2 * length, is_forward);
    const Buffer<T> filter(2 * padded_);
    std::fill_n(filter.data(), 2 * padded_, T{0});
    for (std::int64_t i = 0, square = 0; i < length; ++i) {
      const Parts<T> root = roots(square);
      const std::int64_t mirror = i == 0 ? 0 : padded_ - i;
      chirp_[2 * i] = filter[2 * i] = filter[2 * mirror] = root.re;
      chirp_[2 * i + 1] = root.im;
      filter[2 * i + 1] = filter[2 * mirror + 1] = -root.im;
      square = (square + 2 * i + 1) % (2 * length);
    }
    fft_(filter.data(), spectrum_.data(), static_cast<T>(1.0 / static_cast<double>(padded_)), {});
  }

  std::size_t bytes() const { return fft_.bytes() + chirp_.bytes() + spectrum_.bytes(); }

  void operator()(const T* input, T* output, T scale, const Threads& threads) const {
    const Buffer<T> memory(4 * padded_);
    T* const signal = memory.data();
    T* const spectrum = signal + 2 * padded_;
    combine_lines(input, chirp_.data(), signal, length_, threads,
                  [](const auto& x, const auto& chirp) { return x * chirp; });
    std::fill(signal + 2 * length_, signal + 2 * padded_, T{0});
    fft_(signal, spectrum, 1, threads);
    // Between two conjugations, the forward transform is the inverse one.
    combine_lines(spectrum, spectrum_.data(), spectrum, padded_, threads,
                  [](const auto& x, const auto& filter) { return conjugate(x * filter); });
    fft_(spectrum, signal, scale, threads);
    combine_lines(signal, chirp_.data(), output, length_, threads,
                  [](const auto& x, const auto& chirp) { return conjugate(x) * chirp; });
  }

 private:
  /// The least 64 × 2ᵃ 3ᵇ 5ᶜ in which the convolution does not wrap round.
  static std::int64_t padded_length(std::int64_t length) {
    const std::int64_t needed = 2 * length - 1;
    std::int64_t best = INT64_MAX;
    for (std::int64_t fives = 64; fives < 64 + 2 * needed; fives *= 5) {
      for (std::int64_t odd = fives; odd < 64 + 2 * needed; odd *= 3) {
        std::int64_t candidate = odd;
        while (candidate < needed) candidate *= 2;
        best = std::min(best, candidate);
      }
    }
    return best;
  }

  std::int64_t length_;
  std::int64_t padded_;
  FourSteps<T> fft_;
  Buffer<T> chirp_;
  Buffer<T> spectrum_;
};

}  // namespace
}  // namespace tenfold::fft::TENFOLD_ISA
