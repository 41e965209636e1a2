#include "tenfold/fft.h"

#include <nanobind/stl/string.h>

#include <string>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/submodules.h"

namespace tenfold::python {
namespace {

fft::Norm to_norm(const char* function, nb::handle source) {
  std::string name;
  if (source.is_none() || (nb::try_cast(source, name) && name == "backward")) {
    return fft::Norm::Backward;
  }
  if (name == "ortho") return fft::Norm::Ortho;
  if (name == "forward") return fft::Norm::Forward;
  throw ArgumentError(std::string(function) + ": norm is " + nb::repr(source).c_str() +
                      ", but must be 'backward', 'ortho' or 'forward'");
}

std::string signature(const char* name, const char* parameters) {
  return std::string("def ") + name + "(x: numpy.typing.ArrayLike, " + parameters +
         ", norm: typing.Literal['backward', 'ortho', 'forward'] | None = 'backward') -> "
         "tenfold.Tensor";
}

void bind(nb::module_& module, const char* name,
          Tensor (*transform)(const Tensor&, const fft::Options&), const char* doc) {
  module.def(
      name,
      [name, transform](const Tensor& x, std::optional<Dim> n, nb::handle axis, nb::handle norm) {
        const fft::Options options = {n, from_python<int>(axis), to_norm(name, norm)};
        const Unlocked others_run(Work(x).is_large() || n);
        return transform(x, options);
      },
      "x"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a.none() = "backward",
      nb::sig(signature(name, "n: int | None = None, axis: int = -1").c_str()), doc);
}

void bind(nb::module_& module, const char* name,
          Tensor (*transform)(const Tensor&, const fft::AxesOptions&), const char* doc) {
  module.def(
      name,
      [name, transform](const Tensor& x, const std::optional<Shape>& s,
                        const std::optional<AxisList>& axes, nb::handle norm) {
        const fft::AxesOptions options = {s, axes, to_norm(name, norm)};
        const Unlocked others_run(Work(x).is_large() || s);
        return transform(x, options);
      },
      "x"_a, "s"_a = nb::none(), "axes"_a = nb::none(), "norm"_a.none() = "backward",
      nb::sig(signature(name, "s: Sequence[int] | None = None, axes: Sequence[int] | None = None")
                  .c_str()),
      doc);
}

void bind(nb::module_& module, const char* name,
          Tensor (*frequencies)(Dim, const fft::FrequencyOptions&), const char* doc) {
  const std::string text =
      std::string("def ") + name +
      "(n: int, d: float = 1.0, *, dtype: numpy.typing.DTypeLike | None = None, device: "
      "tenfold.Device | str | None = None) -> tenfold.Tensor";
  module.def(
      name,
      [frequencies](Dim n, nb::handle d, std::optional<DType> dtype, Device device) {
        const double spacing = real_number(d);
        const Unlocked others_run;
        return frequencies(n, {spacing, dtype.value_or(float64), device});
      },
      "n"_a, "d"_a = 1.0, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(),
      nb::sig(text.c_str()), doc);
}

void bind(nb::module_& module, const char* name, Tensor (*shift)(const Tensor&, const Axes&),
          const char* doc) {
  module.def(name, unlocked_if_large(shift), "x"_a, "axes"_a = nb::none(), doc);
}

}  // namespace

void bind_fft(nb::module_& package) {
  nb::module_ module = package.def_submodule(
      "fft",
      "Discrete Fourier transforms. `n` and `s` are the lengths of a transform, to suit which the\n"
      "operand is cut or padded with zeros. `norm` names the direction that divides by them.");
  bind(module, "fft", fft::fft, "X[k] = sum of x[j] exp(-2 pi i j k / n), along one axis.");
  bind(module, "ifft", fft::ifft, "The inverse of `fft`.");
  bind(module, "rfft", fft::rfft, "The first n // 2 + 1 elements of the spectrum of real numbers.");
  bind(module, "irfft", fft::irfft, "The inverse of `rfft`. By default n is even.");
  bind(module, "hfft", fft::hfft, "The real spectrum of a Hermitian signal, given its first half.");
  bind(module, "ihfft", fft::ihfft, "The inverse of `hfft`.");
  bind(module, "fftn", fft::fftn, "`fft` along several axes, by default all.");
  bind(module, "ifftn", fft::ifftn, "The inverse of `fftn`.");
  bind(module, "rfftn", fft::rfftn, "`rfft` along the last of the axes, and `fft` along the rest.");
  bind(module, "irfftn", fft::irfftn, "The inverse of `rfftn`.");
  bind(module, "fftfreq", fft::fftfreq,
       "The frequencies of `fft`, for samples that are `d` apart.");
  bind(module, "rfftfreq", fft::rfftfreq, "The frequencies of `rfft`.");
  bind(module, "fftshift", fft::fftshift, "Moves the frequency 0 to the middle of these axes.");
  bind(module, "ifftshift", fft::ifftshift, "The inverse of `fftshift`.");
}

}  // namespace tenfold::python
