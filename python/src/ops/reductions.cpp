#include "tenfold/reductions.h"

#include <optional>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/composites.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold::python {
namespace {

template <class Axis>
auto reduction(Tensor (*op)(const Tensor&, Axis, const ReduceOptions&)) {
  return [op](const Tensor& x, Axis axis, bool keepdims) {
    return unlocked_if_large(op)(x, axis, {.keepdims = keepdims});
  };
}

auto accumulation(Tensor (*op)(const Tensor&, const Axes&, const AccumulateOptions&)) {
  return [op](const Tensor& x, const Axes& axes, std::optional<DType> dtype, bool keepdims) {
    return unlocked_if_large(op)(x, axes, {.dtype = dtype, .keepdims = keepdims});
  };
}

auto normalization(Tensor (*op)(const Tensor&, const NormalizeOptions&)) {
  return [op](const Tensor& x, std::optional<Tensor> weight, std::optional<Tensor> bias,
              const Axes& axes, const Scalar& epsilon) {
    return unlocked_if_large(op)(x, {axes, std::move(weight), std::move(bias),
                                     astype(scalar(epsilon), float64).item<double>()});
  };
}

}  // namespace

void bind_reductions(nb::module_& module) {
  const auto all_axes = "axis"_a = nb::none();
  const auto last_axis = "axis"_a.none() = -1;
  const auto keepdims = "keepdims"_a = false;

  const auto accumulate = [&](const char* name, auto op, const char* doc) {
    module.def(name, accumulation(op), "x"_a, all_axes, nb::kw_only(), "dtype"_a = nb::none(),
               keepdims, doc);
  };
  accumulate("sum", sum, "The sum. By default bools and integers become int64.");
  accumulate("prod", prod, "The product. By default bools and integers become int64.");

  const auto reduce = [&](const char* name, auto op, const char* doc) {
    module.def(name, reduction(op), "x"_a, all_axes, nb::kw_only(), keepdims, doc);
  };
  reduce("mean", mean, "The sum over the count, which is NaN for no elements.");
  reduce("sum_squares", sum_squares, "The sum of abs(x) ** 2.");
  reduce("max", max, "The greatest element, or NaN if there is one.");
  reduce("min", min, "The least element, or NaN if there is one.");
  reduce("any", any, "True if some element is not zero.");
  reduce("all", all, "True if no element is zero.");
  reduce("argmax", argmax, "The position of the first greatest element, or of the first NaN.");
  reduce("argmin", argmin, "The position of the first least element, or of the first NaN.");
  reduce("logsumexp", logsumexp, "log(sum(exp(x))), without overflow.");

  module.def("softmax", unlocked_if_large(softmax), "x"_a, last_axis,
             "exp(x) / sum(exp(x)), without overflow.");
  module.def("log_softmax", unlocked_if_large(log_softmax), "x"_a, last_axis, "x - logsumexp(x).");
  module.def("masked_softmax", unlocked_if_large(masked_softmax), "x"_a, "mask"_a, last_axis,
             "`softmax` of the elements where `mask` is true. The others give 0.");
  module.def("masked_log_softmax", unlocked_if_large(masked_log_softmax), "x"_a, "mask"_a,
             last_axis,
             "`log_softmax` of the elements where `mask` is true. The others give -inf.");

  const auto normalize = [&](const char* name, auto op, const char* doc) {
    module.def(name, normalization(op), "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(),
               nb::kw_only(), last_axis, "epsilon"_a = NormalizeOptions().epsilon, doc);
  };
  normalize("layer_norm", layer_norm,
            "(x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias.");
  normalize("rms_norm", rms_norm, "x / sqrt(mean(x ** 2) + epsilon) * weight + bias.");
}

}  // namespace tenfold::python
