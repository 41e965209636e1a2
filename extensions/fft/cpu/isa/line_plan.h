#pragma once

#include "extensions/fft/cpu/axis_plan.h"
#include "extensions/fft/cpu/isa/long_line.h"
#include "extensions/fft/cpu/isa/real_pairs.h"

namespace tenfold::fft::TENFOLD_ISA {
namespace {

/// Transforms one line after another, by a `Method` of long_line.h.
template <class T, class Method>
class LinePlan final : public AxisPlan {
 public:
  explicit LinePlan(const AxisProblem& problem)
      : problem_(problem), fft_(complex_length(problem), problem.is_forward), pairs_(problem) {}

  std::size_t bytes() const override { return sizeof *this + fft_.bytes() + pairs_.bytes(); }

  void run(const AxisPass& pass, const CpuKernelContext& context) const override {
    const std::int64_t n = problem_.length;
    const std::int64_t spectrum = 2 * (problem_.kind == Kind::Complex ? n : n / 2 + 1);
    const std::int64_t read = problem_.kind == Kind::FromReal ? n : spectrum;
    const std::int64_t written = problem_.kind == Kind::ToReal ? n : spectrum;
    const Threads threads(context);
    const bool shares_lines =
        pass.outer < threads.count() || (pass.outer < 4 * threads.count() && n > 1 << 16);
    const Threads within = shares_lines ? threads : Threads();
    const auto run = [&](std::int64_t begin, std::int64_t end) {
      const Buffer<T> room(numbers_of_room());
      for (std::int64_t line = begin; line < end; ++line) {
        transform(static_cast<const T*>(pass.input) + line * read,
                  static_cast<T*>(pass.output) + line * written, static_cast<T>(pass.scale),
                  room.data(), within);
      }
    };
    (shares_lines ? Threads() : threads).split(pass.outer, complex_length(problem_), run);
  }

 private:
  std::int64_t numbers_of_room() const {
    if (problem_.kind == Kind::Complex) return 0;
    if (!is_paired(problem_)) return 4 * problem_.length;
    return problem_.kind == Kind::ToReal ? problem_.length : 0;
  }

  void transform(const T* input, T* output, T scale, T* room, const Threads& threads) const {
    const std::int64_t n = problem_.length;
    if (problem_.kind == Kind::Complex) return fft_(input, output, scale, threads);
    if (is_paired(problem_) && problem_.kind == Kind::FromReal) {
      fft_(input, output, scale / 2, threads);
      pairs_.convert(output, output, threads);
    } else if (is_paired(problem_)) {
      pairs_.convert(input, room, threads);
      fft_(room, output, scale, threads);
    } else if (problem_.kind == Kind::FromReal) {
      for (std::int64_t i = 0; i < n; ++i) {
        room[2 * i] = input[i];
        room[2 * i + 1] = 0;
      }
      fft_(room, room + 2 * n, scale, threads);
      std::copy_n(room + 2 * n, n + 1, output);
      output[1] = 0;
    } else {
      std::copy_n(input, n + 1, room);
      complete_spectrum(reinterpret_cast<Parts<T>*>(room), n);
      fft_(room, room + 2 * n, scale, threads);
      for (std::int64_t i = 0; i < n; ++i) output[i] = room[2 * (n + i)];
    }
  }

  AxisProblem problem_;
  Method fft_;
  RealPairs<T> pairs_;
};

}  // namespace
}  // namespace tenfold::fft::TENFOLD_ISA
