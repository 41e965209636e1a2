#pragma once

#include "extensions/fft/cpu/axis_plan.h"
#include "extensions/fft/cpu/isa/columns.h"
#include "extensions/fft/cpu/isa/real_pairs.h"

namespace tenfold::fft::TENFOLD_ISA {
namespace {

/// Transforms as many lines at once as a vector has lanes.
template <class T>
class LanesPlan final : public AxisPlan {
 public:
  explicit LanesPlan(const AxisProblem& problem)
      : problem_(problem), fft_(complex_length(problem), problem.is_forward), pairs_(problem) {}

  std::size_t bytes() const override { return sizeof *this + fft_.bytes() + pairs_.bytes(); }

  void run(const AxisPass& pass, const CpuKernelContext& context) const override {
    const auto* const input = static_cast<const T*>(pass.input);
    auto* const output = static_cast<T*>(pass.output);
    const auto scale = static_cast<T>(pass.scale);
    if (pass.inner == 1) return transform_rows(input, output, pass.outer, scale, Threads(context));
    Columns<T>(fft_, pass.outer, pass.inner).transform(input, output, scale, Threads(context));
  }

 private:
  void transform_rows(const T* input, T* output, std::int64_t rows, T scale,
                      const Threads& threads) const {
    const std::int64_t n = problem_.length;
    const std::int64_t spectrum = 2 * (problem_.kind == Kind::Complex ? n : n / 2 + 1);
    const std::int64_t read = problem_.kind == Kind::FromReal ? n : spectrum;
    const std::int64_t written = problem_.kind == Kind::ToReal ? n : spectrum;
    if (problem_.kind == Kind::FromReal && is_paired(problem_)) scale /= 2;
    const auto run = [&](std::int64_t begin, std::int64_t end) {
      Groups<T> groups(fft_, 1);
      for (std::int64_t group = begin; group < end; ++group) {
        Rows<const T> from;
        Rows<T> to;
        for (int lane = 0; lane < width<T>; ++lane) {
          // Lanes beyond the last row repeat it.
          const std::int64_t row = std::min(group * width<T> + lane, rows - 1);
          from[lane] = input + row * read;
          to[lane] = output + row * written;
        }
        load_rows<T>(from, read, reinterpret_cast<Vector<T>*>(groups[0]));
        transform(groups);
        store_rows<T>(reinterpret_cast<const Vector<T>*>(groups[0]), written, scale, to);
      }
    };
    threads.split((rows + width<T> - 1) / width<T>, width<T> * fft_.length(), run);
  }

  void transform(Groups<T>& groups) const {
    const std::int64_t n = problem_.length;
    if (problem_.kind == Kind::Complex) return groups.transform(0);
    if (is_paired(problem_)) {
      if (problem_.kind == Kind::ToReal) pairs_.convert(groups[0]);
      groups.transform(0);
      if (problem_.kind == Kind::FromReal) pairs_.convert(groups[0]);
    } else if (problem_.kind == Kind::FromReal) {
      auto* const parts = reinterpret_cast<Vector<T>*>(groups[0]);
      for (std::int64_t i = n - 1; i >= 0; --i) {
        parts[2 * i] = parts[i];
        parts[2 * i + 1] = Vector<T>{};
      }
      groups.transform(0);
      groups[0][0].im = Vector<T>{};
    } else {
      complete_spectrum(groups[0], n);
      groups.transform(0);
      auto* const parts = reinterpret_cast<Vector<T>*>(groups[0]);
      for (std::int64_t i = 0; i < n; ++i) parts[i] = parts[2 * i];
    }
  }

  AxisProblem problem_;
  LaneFft<T> fft_;
  RealPairs<T> pairs_;
};

}  // namespace
}  // namespace tenfold::fft::TENFOLD_ISA
