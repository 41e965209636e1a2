#pragma once

#include "extensions/fft/cpu/axis_plan.h"
#include "extensions/fft/cpu/isa/resources.h"
#include "extensions/fft/cpu/isa/roots.h"

namespace tenfold::fft::TENFOLD_ISA {
namespace {

/// Whether a real transform takes its n numbers as n / 2 complex ones.
inline bool is_paired(const AxisProblem& problem) {
  return problem.kind != Kind::Complex && problem.length % 2 == 0;
}

inline std::int64_t complex_length(const AxisProblem& problem) {
  return is_paired(problem) ? problem.length / 2 : problem.length;
}

/// Turns the spectrum of h = n / 2 pairs into twice that of the n real numbers, which has h + 1
/// elements, or turns the spectrum of the real numbers into twice that of the pairs. Elements k and
/// h - k of the one depend on just those of the other, so the output may be the input.
template <class T>
class RealPairs {
 public:
  explicit RealPairs(const AxisProblem& problem)
      : half_(is_paired(problem) ? problem.length / 2 : 0),
        is_from_real_(problem.kind == Kind::FromReal),
        factors_(half_ / 2 + 1) {
    if (half_ == 0) return;
    const Roots<T> roots(problem.length, problem.is_forward);
    const Parts<T> turn = {0, is_from_real_ ? T{-1} : T{1}};
    for (std::int64_t k = 0; k <= half_ / 2; ++k) factors_[k] = roots(k) * turn;
  }

  std::size_t bytes() const { return factors_.bytes(); }

  /// For a line in each lane.
  void convert(Pack<T>* line) const {
    convert_ends(line, line);
    for (std::int64_t k = 1; k <= half_ / 2; ++k) {
      const auto [low, high] = mix(line[k], line[half_ - k], factors_[k]);
      line[k] = low;
      line[half_ - k] = high;
    }
  }

  /// For one line.
  void convert(const T* input, T* output, const Threads& threads) const {
    const auto* const from = reinterpret_cast<const Parts<T>*>(input);
    auto* const to = reinterpret_cast<Parts<T>*>(output);
    const auto* const factors = reinterpret_cast<const T*>(factors_.data());
    const std::int64_t half = half_;
    const std::int64_t packs = (half - 1) / 2 / width<T>;
    threads.split(packs, width<T>, [=](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = 1 + begin * width<T>; k < 1 + end * width<T>; k += width<T>) {
        const std::int64_t mirror = half - k - (width<T> - 1);
        const auto [low, high] =
            mix(load_pack(input + 2 * k), reversed<T>(load_pack(input + 2 * mirror)),
                load_pack(factors + 2 * k));
        store_pack(output + 2 * k, low);
        store_pack(output + 2 * mirror, reversed<T>(high));
      }
    });
    for (std::int64_t k = 1 + packs * width<T>; k <= half / 2; ++k) {
      const auto [low, high] = mix(from[k], from[half - k], factors_[k]);
      to[k] = low;
      to[half - k] = high;
    }
    convert_ends(from, to);
  }

 private:
  template <class Part, class Factor>
  [[gnu::always_inline]] static std::pair<Parts<Part>, Parts<Part>> mix(const Parts<Part>& low,
                                                                        const Parts<Part>& high,
                                                                        const Factor& factor) {
    const Parts<Part> even = {low.re + high.re, low.im - high.im};
    const Parts<Part> odd = Parts<Part>{low.re - high.re, low.im + high.im} * factor;
    return {{even.re + odd.re, even.im + odd.im}, {even.re - odd.re, odd.im - even.im}};
  }

  /// The ends of a real spectrum are real, so their imaginary parts are not read.
  template <class Part>
  void convert_ends(const Parts<Part>* from, Parts<Part>* to) const {
    const Part a = from[0].re;
    const Part b = is_from_real_ ? from[0].im : from[half_].re;
    if (is_from_real_) {
      to[0] = {(a + b) * T{2}, Part{}};
      to[half_] = {(a - b) * T{2}, Part{}};
    } else {
      to[0] = {a + b, a - b};
    }
  }

  std::int64_t half_;
  bool is_from_real_;
  Buffer<Parts<T>> factors_;
};

/// Fills in the second half of the spectrum of an odd number of real numbers.
template <class Part>
void complete_spectrum(Parts<Part>* line, std::int64_t length) {
  line[0].im = Part{};
  for (std::int64_t k = 1; k <= length / 2; ++k) line[length - k] = conjugate(line[k]);
}

}  // namespace
}  // namespace tenfold::fft::TENFOLD_ISA
