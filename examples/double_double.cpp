// An element type of the program's own: numbers with 106 bits of precision, as pairs of doubles.
//
// Tenfold stores, views, joins, indexes and chooses such elements, in compiled and mapped code too.
// Their arithmetic is in extension ops. This program evaluates the expanded form of (x - 1)^5
// so near to 1 that float64 would get no digit right.

#include <tenfold/tenfold.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

namespace tn = tenfold;

struct DoubleDouble {
  double high, low;
};

template <>
inline constexpr std::string_view tn::element_name<DoubleDouble> = "example.double_double";

namespace {

/// Knuth's sum without error.
DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

DoubleDouble plus(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

DoubleDouble times(DoubleDouble a, DoubleDouble b) {
  const double product = a.high * b.high;
  return exact_sum(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

tn::ResultSpecs same_shape(const tn::ShapeContext& context) {
  context.require_operands(2);
  return {.results = {{tn::dtype_of<DoubleDouble>, context.operand_spec(0).shape}}};
}

template <DoubleDouble (*Function)(DoubleDouble, DoubleDouble)>
void kernel(const tn::CpuKernelContext& context) {
  const DoubleDouble* a = context.operand<DoubleDouble>(0).data();
  const DoubleDouble* b = context.operand<DoubleDouble>(1).data();
  const tn::ArrayView<DoubleDouble> result = context.result<DoubleDouble>(0);
  for (std::int64_t i = 0; i < result.size(); ++i) result.data()[i] = Function(a[i], b[i]);
}

template <DoubleDouble (*Function)(DoubleDouble, DoubleDouble)>
tn::Tensor elementwise(const std::string& name, const tn::Tensor& a, const tn::Tensor& b) {
  static const tn::Extension op({.name = name,
                                 .shape = same_shape,
                                 .cpu = kernel<Function>,
                                 .contiguous = true,
                                 .batch = [](const tn::BatchContext& context) {
                                   return context.op()(context.batched_operands());
                                 }});
  return op(tn::broadcast_arrays({a, b}))[0];
}

tn::Tensor add(const tn::Tensor& a, const tn::Tensor& b) {
  return elementwise<plus>("example.double_double_add", a, b);
}
tn::Tensor multiply(const tn::Tensor& a, const tn::Tensor& b) {
  return elementwise<times>("example.double_double_multiply", a, b);
}

/// Horner's rule, from the highest power.
tn::Tensor polynomial(const tn::Tensor& coefficients, const tn::Tensor& x) {
  tn::Tensor total = coefficients[0];
  for (std::int64_t k = 1; k < coefficients.size(0); ++k)
    total = ::add(::multiply(total, x), coefficients[k]);
  return total;
}

}  // namespace

int main() try {
  const tn::Tensor coefficients =
      tn::tensor<DoubleDouble>({{1, 0}, {-5, 0}, {10, 0}, {-10, 0}, {5, 0}, {-1, 0}});
  const tn::Tensor points = tn::tensor<DoubleDouble>({{1 + 0x1p-16, 0}, {1 - 0x1p-18, 0}});
  const auto at = [&](const tn::Tensor& x) { return polynomial(coefficients, x); };
  const tn::Tensor values = tn::jit(tn::vmap(at))(tn::flip(points));
  for (const DoubleDouble value : values.to_vector<DoubleDouble>()) std::printf("%a\n", value.high);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_double_double: %s\n", error.what());
  return 1;
}
