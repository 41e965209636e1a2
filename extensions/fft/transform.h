#pragma once

#include <cstdint>
#include <vector>

#include "extensions/fft/kind.h"
#include "tenfold/extension.h"

// The extension ops behind fft: one for each Kind.
//
// The operand has the dtype that the transform takes. That to real numbers has a second, of shape
// [n, 0], because an attribute could not hold a symbolic length. A real axis is the last.

namespace tenfold::fft {

/// What a result is divided by, where N is the product of the lengths.
enum class Divisor : std::uint8_t { One, RootOfCount, Count };

/// The attributes of an op.
struct Transform {
  Kind kind;
  /// Ascending and negative, so that a batch axis changes nothing. There is at least one.
  std::vector<int> axes;
  /// Whether the exponent is negative.
  bool is_forward;
  Divisor divisor;

  Transform(Kind own_kind, std::vector<int> own_axes, bool forward, Divisor own_divisor)
      : kind(own_kind), axes(std::move(own_axes)), is_forward(forward), divisor(own_divisor) {}
  Transform(Kind own_kind, const ExtensionContext& context);

  /// `length` is that of a real result.
  Tensor operator()(const Tensor& x, Dim length = 0) const;

  /// The shape of the operand or of the result, whichever is not half a spectrum.
  const Shape& whole_shape(const BufferContext& context) const;
  double scale(const BufferContext& context) const;
};

const Extension& op(Kind kind);

void run_on_cpu(const Transform& transform, const CpuKernelContext& context);
void run_on_cuda(const Transform& transform, const CudaKernelContext& context);

}  // namespace tenfold::fft
