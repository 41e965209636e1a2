#include <algorithm>

#include "extensions/fft/cuda/cufft.h"
#include "extensions/fft/transform.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/kernel_memory.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::fft {
namespace {

/// Axes from `begin` up to `end`.
struct Run {
  int begin, end;
};

std::int64_t product(const Shape& shape, int begin, int end) {
  std::int64_t count = 1;
  for (int axis = begin; axis < end; ++axis) count *= shape[axis].value();
  return count;
}

std::byte* aligned(std::byte* address) {
  return address + (-reinterpret_cast<std::uintptr_t>(address) & 255);
}

/// cuFFT neither scales, nor has real transforms of both signs, nor says what becomes of a spectrum
/// that is not Hermitian. Ops make up for those, in a copy of the operand or in the result.
class Kernel {
 public:
  Kernel(const Transform& transform, const CudaKernelContext& context)
      : transform_(transform),
        context_(context),
        operand_(context.operand(0)),
        result_(context.result(0)),
        spectrum_(transform.kind == Kind::ToReal ? static_cast<const ArrayLayout&>(operand_)
                                                 : result_),
        whole_(transform.whole_shape(context)),
        rank_(operand_.ndim()),
        scale_(transform.scale(context)) {
    const std::span<std::byte> workspace = context.workspace();
    copy_ = aligned(workspace.data());
    const std::size_t copied =
        transform.kind == Kind::Complex ? 0 : spectrum_.size() * element_bytes();
    work_area_ = {aligned(copy_ + copied), workspace.data() + workspace.size()};
    // A transform of length 1 changes nothing.
    for (const int from_end : transform.axes) {
      const int axis = rank_ + from_end;
      if (whole_[axis].value() == 1) continue;
      if (runs_.empty() || runs_.back().end != axis || axis - runs_.back().begin == 3) {
        runs_.push_back({axis, axis});
      }
      ++runs_.back().end;
    }
  }

  void run_complex() const {
    const void* input = operand_.data();
    if (scale_ != 1 || runs_.empty()) input = stage(context_.operand_tensor(0), result_.data());
    transform_complex(runs_, transform_.is_forward, input, result_.data());
  }

  void run_from_real() const {
    const Tensor x = context_.operand_tensor(0);
    if (!has_real_run()) {
      stage(astype(x, result_.dtype()), result_.data());
      return transform_complex(runs_, transform_.is_forward, result_.data(), result_.data());
    }
    const bool is_ready = scale_ == 1 && is_aligned(operand_.data());
    transform_real(is_ready ? operand_.data() : stage(x, copy_), result_.data());
    transform_complex(other_runs(), true, result_.data(), result_.data());
    if (!transform_.is_forward) context_.set_result(0, conj(spectrum_at(result_.data())));
  }

  void run_to_real() const {
    const Tensor x = context_.operand_tensor(0);
    stage(transform_.is_forward ? conj(x) : x, copy_);
    transform_complex(has_real_run() ? other_runs() : runs_, false, copy_, copy_);
    if (!has_real_run()) return context_.set_result(0, real(spectrum_at(copy_)));
    make_hermitian();
    if (is_aligned(result_.data())) return transform_real(copy_, result_.data());
    const Tensor result = copy(zeros(whole_, result_.dtype(), context_.device()));
    transform_real(copy_, const_cast<void*>(result.data()));
    context_.set_result(0, result);
  }

 private:
  std::size_t element_bytes() const { return itemsize(spectrum_.dtype()); }
  bool is_double() const { return spectrum_.dtype() == complex128; }
  bool is_aligned(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) % element_bytes() == 0;
  }

  bool has_real_run() const { return whole_.back().value() > 1; }
  std::span<const Run> other_runs() const { return {runs_.data(), runs_.size() - 1}; }

  std::vector<std::int64_t> lengths_of(Run run) const {
    std::vector<std::int64_t> lengths;
    for (int axis = run.begin; axis < run.end; ++axis) lengths.push_back(whole_[axis].value());
    return lengths;
  }

  Strides dense_strides(const Shape& shape) const {
    Strides strides;
    for (int axis = 0; axis < rank_; ++axis) strides.push_back(product(shape, axis + 1, rank_));
    return strides;
  }

  Tensor spectrum_at(const void* data) const {
    return kernel_tensor(context_, data, spectrum_.dtype(), spectrum_.shape(),
                         dense_strides(spectrum_.shape()));
  }

  /// Writes the scaled `x` there.
  const void* stage(const Tensor& x, void* data) const {
    const Output output =
        kernel_output(context_, data, x.dtype(), x.shape(), dense_strides(x.shape()));
    if (scale_ == 1) {
      copy_into(output, x);
    } else {
      compute_into(output, [&] { return x * scale_; });
    }
    return data;
  }

  void transform_complex(std::span<const Run> runs, bool is_forward, const void* input,
                         void* output) const {
    for (const Run run : runs) {
      const std::int64_t outer = product(spectrum_.shape(), 0, run.begin);
      const std::int64_t points = product(spectrum_.shape(), run.begin, run.end);
      const std::int64_t inner = product(spectrum_.shape(), run.end, rank_);
      // One call has one batch axis, so the shorter of the two is a loop.
      const bool loops_outside = outer < inner;
      const CufftProblem problem = {Kind::Complex,   is_double(),
                                    lengths_of(run), loops_outside ? inner : outer,
                                    inner,           loops_outside ? 1 : points * inner};
      const std::size_t step = (loops_outside ? points * inner : 1) * element_bytes();
      for (std::int64_t i = 0; i < std::min(outer, inner); ++i) {
        run_cufft(problem, is_forward, static_cast<const std::byte*>(input) + i * step,
                  static_cast<std::byte*>(output) + i * step, work_area_, context_);
      }
      input = output;
    }
  }

  void transform_real(const void* input, void* output) const {
    const Run run = runs_.back();
    run_cufft({transform_.kind, is_double(), lengths_of(run), product(whole_, 0, run.begin)}, true,
              input, output, work_area_, context_);
  }

  /// The planes at 0 and n / 2 of the real axis are their own mirror images. What does not fit that
  /// would only add to the imaginary part of the result, so it is dropped.
  void make_hermitian() const {
    const std::int64_t length = whole_.back().value();
    Shape shape = spectrum_.shape();
    Strides strides = dense_strides(shape);
    shape.back() = length % 2 == 0 ? 2 : 1;
    strides.back() = length / 2;
    const DType dtype = spectrum_.dtype();
    const Tensor planes = kernel_tensor(context_, copy_, dtype, shape, strides);
    const Output output = kernel_output(context_, copy_, dtype, shape, strides);
    if (runs_.back().begin == rank_ - 1) return copy_into(output, astype(real(planes), dtype));
    Tensor mirror = conj(planes);
    for (int axis = runs_.back().begin; axis < rank_ - 1; ++axis) {
      mirror = roll(flip(mirror, axis), 1, axis);
    }
    copy_into(output, mirror, {.alpha = 0.5, .beta = 0.5});
  }

  const Transform& transform_;
  const CudaKernelContext& context_;
  ArrayView<const void> operand_;
  ArrayView<void> result_;
  const ArrayLayout& spectrum_;
  const Shape& whole_;
  int rank_;
  double scale_;
  std::byte* copy_;
  std::span<std::byte> work_area_;
  std::vector<Run> runs_;
};

}  // namespace

void run_on_cuda(const Transform& transform, const CudaKernelContext& context) {
  if (context.result(0).size() == 0) return;
  const Kernel kernel(transform, context);
  switch (transform.kind) {
    case Kind::Complex: return kernel.run_complex();
    case Kind::FromReal: return kernel.run_from_real();
    case Kind::ToReal: return kernel.run_to_real();
  }
}

}  // namespace tenfold::fft
