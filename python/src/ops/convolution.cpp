#include "tenfold/convolution.h"

#include <nanobind/stl/string.h>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/submodules.h"

namespace tenfold::python {
namespace {

InlineVector<std::int64_t> to_steps(nb::handle source) {
  InlineVector<std::int64_t> steps;
  for (const nb::handle step : integers_of(source))
    steps.push_back(from_python<std::int64_t>(step));
  return steps;
}

decltype(ConvOptions::padding) to_padding(nb::handle source) {
  if (std::string name; nb::try_cast(source, name)) {
    if (name == "valid") return Padding::Valid;
    if (name == "same") return Padding::Same;
    if (name == "full") return Padding::Full;
    throw ArgumentError("conv: padding is '" + name +
                        "', but must be 'valid', 'same', 'full' or numbers");
  }
  std::vector<std::pair<Dim, Dim>> margins;
  for (const nb::handle item : integers_of(source)) {
    const auto sides = from_python<Shape>(item);
    if (sides.empty() || sides.size() > 2) {
      throw ArgumentError("conv: padding holds " + to_string(sides) + ", not a number or a pair");
    }
    margins.emplace_back(sides.front(), sides.back());
  }
  return margins;
}

Tensor convolve(const Tensor& x, const Tensor& w, nb::handle stride, nb::handle padding,
                nb::handle dilation, nb::handle input_dilation, Dim groups) {
  const ConvOptions options = {to_steps(stride), to_padding(padding), to_steps(dilation),
                               to_steps(input_dilation), groups};
  const Unlocked others_run(Work::of_all_pairs(x, w).is_large());
  return conv(x, w, options);
}

}  // namespace

void bind_convolution(nb::module_& package) {
  package.def(
      "conv", convolve, "x"_a, "w"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = "valid",
      "dilation"_a = 1, "input_dilation"_a = 1, "groups"_a = 1,
      nb::sig("def conv(x: numpy.typing.ArrayLike, w: numpy.typing.ArrayLike, *, stride: int | "
              "Sequence[int] = 1, padding: typing.Literal['valid', 'same', 'full'] | int | "
              "Sequence[int | tuple[int, int]] = 'valid', dilation: int | Sequence[int] = 1, "
              "input_dilation: int | Sequence[int] = 1, groups: int = 1) -> tenfold.Tensor"),
      "Slides filters `w` of shape [outputs, channels / groups, window...] over `x` of shape\n"
      "[batch, channels, extents...]. The filters are neither flipped nor conjugated.");
}

}  // namespace tenfold::python
