#include <algorithm>
#include <utility>

#include "extensions/convolution/kernels.h"
#include "tenfold/instruction_set.h"

namespace tenfold::convolution {
namespace {

/// The same for every instruction set, so that the bits are too.
constexpr int vector_bytes = 32;
/// As many sums as hide the latency of an addition.
constexpr int sums = 8;
/// The most terms that are added in sequence.
constexpr std::int64_t block_terms = 256;
constexpr std::int64_t longest_segment = 2048;
/// Less is not worth another thread.
constexpr std::int64_t least_products = 1 << 17;

template <class T>
struct Lanes {
  using Vector [[gnu::vector_size(vector_bytes), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
  static constexpr int width = vector_bytes / sizeof(T);
};

/// A run of places along the last axis, and where it starts in group 0 of x and of y.
struct Segment {
  std::int64_t x, y, length;
};

/// Where the taps of a window lie in x, and how the places are cut into segments.
class Layout {
 public:
  explicit Layout(const Problem& problem) {
    const ArrayLayout& x = problem.x;
    for (std::int64_t channel = 0; channel < x.size(2); ++channel)
      offsets.push_back(channel * x.stride(2));
    for (int axis = leading_axes; axis < x.ndim(); ++axis) {
      std::vector<std::int64_t> longer;
      for (const std::int64_t offset : offsets) {
        for (std::int64_t k = 0; k < problem.w.size(axis); ++k) {
          longer.push_back(offset +
                           k * problem.steps.dilation[axis - leading_axes] * x.stride(axis));
        }
      }
      offsets = std::move(longer);
    }
    row_ = problem.y.size(-1);
    parts_ = (row_ + longest_segment - 1) / longest_segment;
    count = parts_;
    for (int axis = x.ndim() - 2; axis >= 0; --axis) {
      if (axis > 0 && axis < leading_axes) continue;
      const std::int64_t extent = problem.y.size(axis);
      const std::int64_t step =
          axis == 0 || extent == 1 ? 1 : problem.steps.stride[axis - leading_axes];
      outer_.push_back({step * x.stride(axis), problem.y.stride(axis), extent});
      count *= extent;
    }
  }

  Segment segment(std::int64_t number) const {
    const std::int64_t part = number % parts_;
    const std::int64_t start = part * row_ / parts_;
    Segment found = {start, start, (part + 1) * row_ / parts_ - start};
    number /= parts_;
    for (const Segment& axis : outer_) {
      found.x += number % axis.length * axis.x;
      found.y += number % axis.length * axis.y;
      number /= axis.length;
    }
    return found;
  }

  std::int64_t typical_length() const { return row_ / parts_; }

  std::vector<std::int64_t> offsets;
  /// Of the segments of one group.
  std::int64_t count;

 private:
  std::int64_t row_;
  std::int64_t parts_;
  /// The steps and extents of the other axes, from the innermost.
  std::vector<Segment> outer_;
};

/// `y[i] = Σ w[t] x[offsets[t] + i]`, in blocks of so many vectors, the last of which moves back.
template <int vectors, class T>
[[gnu::always_inline]] inline void slide(const T* x, std::span<const std::int64_t> offsets,
                                         const T* w, T* y, std::int64_t length) {
  using Vector = typename Lanes<T>::Vector;
  constexpr int block = vectors * Lanes<T>::width;
  if constexpr (vectors > 1) {
    if (length < block) return slide<vectors / 2>(x, offsets, w, y, length);
  }
  for (std::int64_t next = 0; next < length; next += block) {
    const std::int64_t i = std::min(next, length - block);
    auto* const to = reinterpret_cast<Vector*>(y + i);
    for (std::size_t first = 0; first < offsets.size(); first += block_terms) {
      Vector totals[vectors] = {};
      const std::size_t end = std::min<std::size_t>(first + block_terms, offsets.size());
      for (std::size_t tap = first; tap < end; ++tap) {
        const auto* const from = reinterpret_cast<const Vector*>(x + offsets[tap] + i);
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) totals[v] += from[v] * w[tap];
      }
#pragma GCC unroll 8
      for (int v = 0; v < vectors; ++v) to[v] = first == 0 ? totals[v] : to[v] + totals[v];
    }
  }
}

/// `totals[t] += Σ y[i] x[offsets[t] + i]`, for so many taps, in the lanes of a vector for each.
template <int taps, class T>
[[gnu::always_inline]] inline void dot(const T* x, const std::int64_t* offsets, const T* y,
                                       std::int64_t length, T* totals) {
  using Vector = typename Lanes<T>::Vector;
  constexpr int width = Lanes<T>::width;
  const auto at = [](const T* address) { return reinterpret_cast<const Vector*>(address); };
  Vector own[taps] = {};
  std::int64_t i = 0;
  for (; i + width <= length; i += width) {
#pragma GCC unroll 8
    for (int t = 0; t < taps; ++t) own[t] += *at(y + i) * *at(x + offsets[t] + i);
  }
  // The last vector moves back, and leaves out the lanes that have been counted.
  static constexpr T lanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const auto is_new = *at(lanes) >= static_cast<T>(width - (length - i));
  i = length - width;
#pragma GCC unroll 8
  for (int t = 0; t < taps; ++t) {
    own[t] += is_new ? *at(y + i) * *at(x + offsets[t] + i) : Vector{};
    reinterpret_cast<Vector*>(totals)[t] += own[t];
  }
}

/// Calls `body`, compiled for the best instruction set.
template <class Body>
void vectorised(const Body& body) {
#ifdef __x86_64__
  if (instruction_set_name() != "baseline") {
    return [&]() __attribute__((target("avx2"), flatten)) { body(); }();
  }
#endif
  body();
}

template <class T>
void correlate_rows(const Problem& problem, const CpuKernelContext& context) {
  const Layout layout(problem);
  const T* const x = context.operand<T>(0).data();
  const T* const w = context.operand<T>(1).data();
  T* const y = context.result<T>(0).data();
  const std::int64_t outputs = problem.outputs(), taps = problem.taps();
  const std::int64_t x_step = problem.x.stride(1), y_step = problem.y.stride(2);
  const auto run = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    vectorised([&] {
      for (std::int64_t item = begin; item < end; ++item) {
        const std::int64_t group = item / layout.count;
        const Segment segment = layout.segment(item % layout.count);
        for (std::int64_t filter = group * outputs; filter < (group + 1) * outputs; ++filter) {
          slide<sums>(x + group * x_step + segment.x, layout.offsets, w + filter * taps,
                      y + filter * y_step + segment.y, segment.length);
        }
      }
    });
  };
  context.parallel_for(problem.groups() * layout.count,
                       1 + least_products / (outputs * taps * layout.typical_length()), run);
}

template <class T>
void weigh_rows(const Problem& problem, const CpuKernelContext& context) {
  constexpr int width = Lanes<T>::width;
  const Layout layout(problem);
  const T* const x = context.operand<T>(0).data();
  const T* const y = context.operand<T>(1).data();
  const std::span<T> w = context.result<T>(0).span();
  const std::int64_t outputs = problem.outputs(), taps = problem.taps();
  const std::int64_t filters = problem.groups() * outputs;
  const std::int64_t x_step = problem.x.stride(1), y_step = problem.y.stride(2);
  // Each share of the segments has its own totals. They depend on the sizes alone.
  const std::int64_t shares = std::clamp<std::int64_t>(64 / filters, 1, layout.count);
  std::vector<double> totals(shares * w.size());
  const auto run = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::vector<T> lanes(taps * width);
    vectorised([&] {
      for (std::int64_t item = begin; item < end; ++item) {
        const std::int64_t filter = item % filters, share = item / filters;
        const std::int64_t last = (share + 1) * layout.count / shares - 1;
        for (std::int64_t number = share * layout.count / shares; number <= last; ++number) {
          const Segment segment = layout.segment(number);
          const T* const from = x + filter / outputs * x_step + segment.x;
          const T* const with = y + filter * y_step + segment.y;
          std::int64_t tap = 0;
          const auto take = [&]<int count>(std::integral_constant<int, count>) {
            for (; tap + count <= taps; tap += count) {
              dot<count>(from, &layout.offsets[tap], with, segment.length, &lanes[tap * width]);
            }
          };
          // Windows mostly have an odd number of taps, and a lone sum waits for itself.
          if (taps % 3 == 0) take(std::integral_constant<int, 6>());
          take(std::integral_constant<int, 5>());
          take(std::integral_constant<int, 3>());
          take(std::integral_constant<int, 1>());
          if (number != last && (number + 1) % 32 != 0) continue;
          for (std::int64_t i = 0; i < taps * width; ++i) {
            totals[item * taps + i / width] += std::exchange(lanes[i], 0);
          }
        }
      }
    });
  };
  context.parallel_for(
      shares * filters,
      1 + least_products / (taps * layout.count / shares * layout.typical_length()), run);
  for (std::size_t i = 0; i < w.size(); ++i) {
    for (std::int64_t share = 1; share < shares; ++share) totals[i] += totals[share * w.size() + i];
    w[i] = static_cast<T>(totals[i]);
  }
}

}  // namespace

bool suits_rows(const Problem& problem) {
  const DType dtype = problem.x.dtype();
  return (dtype == float32 || dtype == float64) && problem.rank() > 0 && problem.outputs() <= 8 &&
         problem.steps.stride.back() == 1 && problem.y.size(-1) * itemsize(dtype) >= vector_bytes;
}

void correlate_by_rows(const Problem& problem, const CpuKernelContext& context) {
  (problem.x.dtype() == float32 ? correlate_rows<float> : correlate_rows<double>)(problem, context);
}

void weigh_by_rows(const Problem& problem, const CpuKernelContext& context) {
  (problem.x.dtype() == float32 ? weigh_rows<float> : weigh_rows<double>)(problem, context);
}

}  // namespace tenfold::convolution
