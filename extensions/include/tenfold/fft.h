#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/tensor.h"

// Discrete Fourier transforms of any length: the forward one is X[k] = Σ x[j] exp(-2πi jk / n).
// Results keep the operand's precision, but at least float32's. Bools and integers count as
// float64. A transform of length 0 is a ShapeError.

namespace tenfold::fft {

/// Which direction divides by the number of points.
enum class Norm : std::uint8_t {
  Backward,
  /// Both divide by its square root, which makes them unitary.
  Ortho,
  Forward,
};

struct Options {
  /// The length of the transform. The operand is cut, or padded with zeros, to suit it.
  std::optional<Dim> n = {};
  int axis = -1;
  Norm norm = Norm::Backward;
};

Tensor fft(const Tensor& x, const Options& options = {});
Tensor ifft(const Tensor& x, const Options& options = {});

/// The first n / 2 + 1 elements of the spectrum of real numbers. The rest are their conjugates.
Tensor rfft(const Tensor& x, const Options& options = {});
/// The n real numbers with that spectrum. By default n is even: 2 (m - 1) for m elements. It
/// ignores the imaginary parts of the first element and, if n is even, of element n / 2.
Tensor irfft(const Tensor& x, const Options& options = {});

/// The real spectrum of a Hermitian signal, given its first half. Lengths are as for `irfft`.
Tensor hfft(const Tensor& x, const Options& options = {});
Tensor ihfft(const Tensor& x, const Options& options = {});

struct AxesOptions {
  /// The length along each axis, or -1 for the operand's own.
  std::optional<Shape> s = {};
  /// Distinct axes. By default they are the last ones, as many as `s` has, or else all.
  std::optional<AxisList> axes = {};
  Norm norm = Norm::Backward;
};

Tensor fftn(const Tensor& x, const AxesOptions& options = {});
Tensor ifftn(const Tensor& x, const AxesOptions& options = {});
/// The last of the axes is halved, as by `rfft`.
Tensor rfftn(const Tensor& x, const AxesOptions& options = {});
Tensor irfftn(const Tensor& x, const AxesOptions& options = {});

struct FrequencyOptions {
  /// The distance between samples.
  double d = 1;
  DType dtype = float64;
  Device device = {};
};

/// The frequency of each element of `fft`: 0, 1, ..., then the negative ones, over n d.
Tensor fftfreq(Dim n, const FrequencyOptions& options = {});
/// Those of `rfft`: 0 to n / 2, over n d.
Tensor rfftfreq(Dim n, const FrequencyOptions& options = {});

/// Moves the frequency 0 to the middle of these axes.
Tensor fftshift(const Tensor& x, const Axes& axes = Axes::all());
/// Moves it back.
Tensor ifftshift(const Tensor& x, const Axes& axes = Axes::all());

}  // namespace tenfold::fft
