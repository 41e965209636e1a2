#include "tenfold/reductions.h"

#include <optional>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/composites.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/sorting.h"
#include "tenfold/statistics.h"

namespace tenfold::python {
namespace {

double real_option(const char* name, const Scalar& value) {
  if (value.kind() == DTypeKind::Complex)
    throw DTypeError(std::string(name) + " must be real, not complex");
  return value.real();
}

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
    return unlocked_if_large(op)(
        x, {axes, std::move(weight), std::move(bias), real_option("epsilon", epsilon)});
  };
}

Tensor differences(const Tensor& x, int axis, int n, std::optional<Tensor> prepend,
                   std::optional<Tensor> append) {
  return diff(x, {axis, n, std::move(prepend), std::move(append)});
}

void bind_statistics(nb::module_& module) {
  const auto all_axes = "axis"_a = nb::none();
  const auto spread = [&](const char* name, auto op, const char* doc) {
    const auto call = [op](const Tensor& x, const Axes& axes, const Scalar& correction,
                           bool keepdims) {
      return unlocked_if_large(op)(x, axes, {real_option("correction", correction), keepdims});
    };
    module.def(name, call, "x"_a, all_axes, nb::kw_only(), "correction"_a = 0.0,
               "keepdims"_a = false, doc);
  };
  spread("var", var, "The sum of abs(x - mean(x)) ** 2, over the count less `correction`.");
  spread("std", tenfold::std, "The square root of `var`.");

  const auto cumulative = [&](const char* name, auto op, const char* doc) {
    const auto call = [op](const Tensor& x, std::optional<int> axis, std::optional<DType> dtype,
                           bool include_initial) {
      return unlocked_if_large(op)(x, axis, {dtype, include_initial});
    };
    module.def(name, call, "x"_a, all_axes, nb::kw_only(), "dtype"_a = nb::none(),
               "include_initial"_a = false, doc);
  };
  cumulative("cumulative_sum", cumulative_sum,
             "The sum up to each element. Only a vector needs no axis.");
  cumulative("cumulative_prod", cumulative_prod,
             "The product up to each element. Only a vector needs no axis.");
  module.def("diff", unlocked(differences), "x"_a, nb::kw_only(), "axis"_a = -1, "n"_a = 1,
             "prepend"_a = nb::none(), "append"_a = nb::none(),
             "Each element less the one before it, `n` times over.");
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
  accumulate("sum", sum, "The sum. By default bools and integers become 64-bit integers.");
  accumulate("prod", prod, "The product. By default bools and integers become 64-bit integers.");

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
  reduce("count_nonzero", count_nonzero, "How many elements are not zero.");
  reduce("logsumexp", logsumexp, "log(sum(exp(x))), without overflow.");

  bind_statistics(module);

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
