#include "tenfold/elementwise.h"

#include <optional>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/composites.h"
#include "tenfold/special.h"

namespace tenfold::python {
namespace {

struct Unary {
  const char* name;
  Tensor (*op)(const Tensor&);
  const char* doc;
};

struct Binary {
  const char* name;
  Tensor (*op)(const Operand&, const Operand&);
  const char* doc;
};

constexpr Unary unary_ops[] = {
    {"negative", negative, "-x."},
    {"square", square, "x * x."},
    {"reciprocal", reciprocal, "1 / x."},
    {"abs", abs, "The absolute value, which is real for complex numbers too."},
    {"sign", sign, "-1, 0, 1 or NaN; of a complex number other than 0, x / abs(x)."},
    {"positive", positive, "+x."},
    {"floor", floor, "The greatest whole number that is not above x."},
    {"ceil", ceil, "The least whole number that is not below x."},
    {"trunc", trunc, "The whole part."},
    {"round", round, "The nearest whole number, with ties to even."},
    {"signbit", signbit, "True where the sign bit is set, as it is in -0.0."},
    {"bitwise_invert", bitwise_invert, "~x."},
    {"conj", conj, "The complex conjugate."},
    {"real", real, "The real part."},
    {"imag", imag, "The imaginary part."},
    {"logical_not", logical_not, "True where x is zero."},
    {"isnan", isnan, "True where x, or either of its parts, is NaN."},
    {"isinf", isinf, "True where x, or either of its parts, is infinite."},
    {"isfinite", isfinite, "True where x is neither NaN nor infinite."},
    {"exp", exp, "The exponential."},
    {"expm1", expm1, "exp(x) - 1, accurate near 0."},
    {"log", log, "The natural logarithm."},
    {"log1p", log1p, "log(1 + x), accurate near 0."},
    {"sin", sin, "The sine."},
    {"cos", cos, "The cosine."},
    {"tanh", tanh, "The hyperbolic tangent."},
    {"log2", log2, "The logarithm to base 2."},
    {"log10", log10, "The logarithm to base 10."},
    {"tan", tan, "The tangent."},
    {"asin", asin, "The inverse sine."},
    {"acos", acos, "The inverse cosine."},
    {"atan", atan, "The inverse tangent."},
    {"sinh", sinh, "The hyperbolic sine."},
    {"cosh", cosh, "The hyperbolic cosine."},
    {"asinh", asinh, "The inverse hyperbolic sine."},
    {"acosh", acosh, "The inverse hyperbolic cosine."},
    {"atanh", atanh, "The inverse hyperbolic tangent."},
    {"sqrt", sqrt, "The principal square root."},
    {"rsqrt", rsqrt, "1 / sqrt(x)."},
    {"erf", erf, "The error function, of real numbers."},
    {"erfc", erfc, "1 - erf(x), of real numbers, which stays accurate where it is tiny."},
    {"erfinv", erfinv, "The inverse of erf."},
    {"lgamma", lgamma, "The logarithm of the magnitude of the gamma function."},
    {"digamma", digamma, "The derivative of lgamma."},
    {"log_ndtr", log_ndtr, "The logarithm of the standard normal distribution function."},
    {"sigmoid", sigmoid, "1 / (1 + exp(-x))."},
    {"silu", silu, "x * sigmoid(x)."},
    {"softplus", softplus, "log(1 + exp(x))."},
    {"gelu", gelu, "x times the standard normal distribution function of x."},
    {"gelu_tanh", gelu_tanh, "The approximation of gelu that uses tanh."},
};

constexpr Binary binary_ops[] = {
    {"add", add, "x1 + x2."},
    {"subtract", subtract, "x1 - x2."},
    {"multiply", multiply, "x1 * x2."},
    {"divide", divide, "x1 / x2. Integers and bools give float64."},
    {"floor_divide", floor_divide, "x1 // x2. An integer divided by zero gives 0."},
    {"remainder", remainder, "x1 % x2, which has the sign of x2."},
    {"pow", pow, "x1 ** x2. An integer to a negative power is truncated."},
    {"complex", complex, "The complex number with these parts, exactly."},
    {"maximum", maximum, "The greater, or NaN if either is."},
    {"minimum", minimum, "The lesser, or NaN if either is."},
    {"equal", equal, "x1 == x2."},
    {"not_equal", not_equal, "x1 != x2."},
    {"less", less, "x1 < x2."},
    {"less_equal", less_equal, "x1 <= x2."},
    {"greater", greater, "x1 > x2."},
    {"greater_equal", greater_equal, "x1 >= x2."},
    {"logical_and", logical_and, "True where both are not zero."},
    {"logical_or", logical_or, "True where either is not zero."},
    {"logical_xor", logical_xor, "True where exactly one is not zero."},
    {"bitwise_and", bitwise_and, "x1 & x2."},
    {"bitwise_or", bitwise_or, "x1 | x2."},
    {"bitwise_xor", bitwise_xor, "x1 ^ x2."},
    {"bitwise_left_shift", bitwise_left_shift, "x1 << x2."},
    {"bitwise_right_shift", bitwise_right_shift, "x1 >> x2."},
    {"atan2", atan2, "The angle of the point (x2, x1)."},
    {"hypot", hypot, "sqrt(x1 ** 2 + x2 ** 2), without early overflow."},
    {"copysign", copysign, "The magnitude of x1 with the sign bit of x2."},
    {"nextafter", nextafter, "The float next to x1 in the direction of x2."},
    {"xlogy", xlogy, "x1 * log(x2), but 0 where x1 is 0 and x2 is not NaN."},
    {"logaddexp", logaddexp, "log(exp(x1) + exp(x2)), without overflow."},
};

Tensor choose(const HeldOperand& condition, const HeldOperand& x1, const HeldOperand& x2) {
  const Operand mask = condition.operand();
  const Operand a = x1.operand(x2.is_inexact());
  const Operand b = x2.operand(x1.is_inexact());
  const Unlocked others_run(Work(mask, a, b).is_large());
  return where(mask, a, b);
}

Tensor limit(const Tensor& x, const std::optional<HeldOperand>& low,
             const std::optional<HeldOperand>& high) {
  Work work(x);
  const auto bound = [&](const std::optional<HeldOperand>& held) -> std::optional<OwnedOperand> {
    if (!held) return std::nullopt;
    const Operand operand = held->operand(is_inexact(x.dtype()));
    work.add(operand);
    return operand;
  };
  const std::optional<OwnedOperand> a = bound(low);
  const std::optional<OwnedOperand> b = bound(high);
  const Unlocked others_run(work.is_large());
  return clip(x, a, b);
}

nb::object converted(nb::handle source, DType dtype, bool copy_wanted,
                     std::optional<Device> device) {
  const auto x = from_python<Tensor>(source);
  const Device place = device.value_or(x.device());
  if (!copy_wanted && TensorObject::of(source) != nullptr && !x.is_weak() && dtype == x.dtype() &&
      place == x.device()) {
    return nb::borrow(source);
  }
  const auto convert = [&] {
    const Unlocked others_run(Work(x, place).is_large());
    return device ? astype(x, dtype).to(place) : astype(x, dtype);
  };
  return to_python(convert());
}

}  // namespace

void bind_elementwise(nb::module_& module) {
  for (const Unary& unary : unary_ops) {
    module.def(unary.name, unlocked_if_large(unary.op), "x"_a, unary.doc);
  }
  for (const Binary& binary : binary_ops) {
    const auto call = [op = binary.op](const HeldOperand& x1, const HeldOperand& x2) {
      const Operand a = x1.operand(x2.is_inexact());
      const Operand b = x2.operand(x1.is_inexact());
      const Unlocked others_run(Work(a, b).is_large());
      return op(a, b);
    };
    module.def(binary.name, call, "x1"_a, "x2"_a, binary.doc);
  }
  module.def(
      "astype", converted, "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true,
      "device"_a = nb::none(),
      nb::sig("def astype(x: numpy.typing.ArrayLike, dtype: numpy.typing.DTypeLike, *, copy: bool "
              "= True, device: tenfold.Device | str | None = None) -> tenfold.Tensor"),
      "The elements converted. From float to integer it truncates and saturates, and NaN\n"
      "gives 0. From complex to an integer or a float it is an error.");
  module.def("bitcast", unlocked_if_large(bitcast), "x"_a, "dtype"_a,
             "The same bits, as an integer or float of the same size.");
  module.def(
      "polygamma",
      [](int n, const Tensor& x) {
        const Unlocked others_run(Work(x).is_large());
        return polygamma(n, x);
      },
      "n"_a, "x"_a, "Derivative `n` of digamma, for `n` from 0 to 20.");
  module.def("where", choose, "condition"_a, "x1"_a, "x2"_a,
             "x1 where the condition is not zero, and else x2.");
  module.def("clip", limit, "x"_a, "min"_a = nb::none(), "max"_a = nb::none(),
             "minimum(maximum(x, min), max); a bound that is None does not apply.");
}

}  // namespace tenfold::python
