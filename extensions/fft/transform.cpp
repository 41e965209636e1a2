#include "extensions/fft/transform.h"

#include <algorithm>
#include <cmath>

#include "extensions/errors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold::fft {
namespace {

using extensions::fail;

/// The public functions give better messages. These checks hold a loaded file to the same.
void check(const Transform& transform, const ShapeContext& context) {
  context.require_operands(transform.kind == Kind::ToReal ? 2 : 1);
  const auto [dtype, shape] = context.operand_spec(0);
  const std::vector<int>& axes = transform.axes;
  const auto rank = static_cast<int>(shape.size());
  const bool has_axes = !axes.empty() && axes.front() >= -rank && axes.back() < 0 &&
                        std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end() &&
                        (transform.kind == Kind::Complex || axes.back() == -1);
  const bool has_dtype = (real_dtype(dtype) == float32 || real_dtype(dtype) == float64) &&
                         is_complex(dtype) == (transform.kind != Kind::FromReal);
  if (!has_axes || !has_dtype || transform.divisor > Divisor::Count ||
      (transform.kind == Kind::ToReal && context.operand_spec(1).shape.size() != 2)) {
    fail<ArgumentError>("{}: {} does not suit {}{}", context.op().name(),
                        to_string(context.attributes()), name(dtype), to_string(shape));
  }
  for (const int axis : axes) {
    context.require_at_most(1, shape[rank + axis], "1 and the length of a transform");
  }
}

ResultSpecs result_of(const Transform& transform, const ShapeContext& context) {
  check(transform, context);
  const TensorSpec operand = context.operand_spec(0);
  TensorSpec result = operand;
  if (transform.kind == Kind::FromReal) {
    result.dtype = result_type(operand.dtype, complex64);
    result.shape.back() = operand.shape.back() / 2 + 1;
  } else if (transform.kind == Kind::ToReal) {
    const Dim length = context.operand_spec(1).shape[0];
    context.require_at_most(1, length, "1 and the length of a transform");
    context.require_equal(operand.shape.back(), length / 2 + 1,
                          "a spectrum's length and n / 2 + 1");
    result.dtype = real_dtype(operand.dtype);
    result.shape.back() = length;
  }
  // A real result has no room for the spectrum after the other axes. On a GPU, a real transform
  // works on a copy, and as a rule cuFFT's work area is no larger than the spectrum.
  const bool is_on_gpu = context.device().is_cuda();
  const bool copies = is_on_gpu ? transform.kind != Kind::Complex
                                : transform.kind == Kind::ToReal && transform.axes.size() > 1;
  const TensorSpec& spectrum = transform.kind == Kind::ToReal ? operand : result;
  const int spectra = int{copies} + int{is_on_gpu};
  if (spectra == 0) return {.results = {result}};
  const Dim bytes = element_count(spectrum.shape) * itemsize(spectrum.dtype);
  return {.results = {result}, .workspace_bytes = bytes * spectra + (is_on_gpu ? 512 : 0)};
}

/// `inner` for each element of half a spectrum that stands for two of the whole, and else 1.
Tensor weights(Dim length, double inner, const Tensor& like) {
  const Tensor k = arange(length / 2 + 1, int64, like.device());
  const Tensor is_alone = logical_or(equal(k, 0), equal(k * 2, length));
  return astype(where(is_alone, 1.0, inner), real_dtype(like.dtype()));
}

Tensor adjoint(Transform transform, const TransposeContext& context) {
  const Tensor& cotangent = context.cotangent(0);
  transform.is_forward = !transform.is_forward;
  if (transform.kind == Kind::Complex) return transform(cotangent);
  if (transform.kind == Kind::FromReal) {
    const Dim length = context.operand_spec(0).shape.back();
    transform.kind = Kind::ToReal;
    return transform(cotangent * weights(length, 0.5, cotangent), length);
  }
  transform.kind = Kind::FromReal;
  return transform(cotangent) * weights(cotangent.shape().back(), 2, cotangent);
}

Extension define(const char* name, Kind kind) {
  return Extension({
      .name = name,
      .shape = [kind](const ShapeContext& context) { return result_of({kind, context}, context); },
      .cpu = [kind](const CpuKernelContext& context) { run_on_cpu({kind, context}, context); },
      .cuda = [kind](const CudaKernelContext& context) { run_on_cuda({kind, context}, context); },
      .contiguous = true,
      .can_fail = false,
      .linear = {{0}},
      .transpose =
          [kind](const TransposeContext& context) {
            std::vector<Tensor> cotangents(context.operand_count());
            cotangents[0] = adjoint({kind, context}, context);
            return cotangents;
          },
      // The second operand is made from a size, so it is never a batch.
      .batch =
          [](const BatchContext& context) {
            return context.op()(context.operands(), context.attributes());
          },
  });
}

}  // namespace

const Extension& op(Kind kind) {
  static const Extension ops[] = {define("tenfold.fft.complex", Kind::Complex),
                                  define("tenfold.fft.from_real", Kind::FromReal),
                                  define("tenfold.fft.to_real", Kind::ToReal)};
  return ops[static_cast<int>(kind)];
}

Transform::Transform(Kind own_kind, const ExtensionContext& context)
    : Transform(own_kind, context.attribute<std::vector<int>>("axes"),
                context.attribute<bool>("forward"),
                static_cast<Divisor>(context.attribute<std::uint8_t>("divisor"))) {}

Tensor Transform::operator()(const Tensor& x, Dim length) const {
  ExtensionAttributes attributes = {
      {"axes", axes}, {"divisor", static_cast<int>(divisor)}, {"forward", is_forward}};
  if (kind != Kind::ToReal) return op(kind)({x}, std::move(attributes))[0];
  return op(kind)({x, zeros({length, 0}, bool_, x.device())}, std::move(attributes))[0];
}

const Shape& Transform::whole_shape(const BufferContext& context) const {
  return kind == Kind::ToReal ? context.result(0).shape() : context.operand(0).shape();
}

double Transform::scale(const BufferContext& context) const {
  if (divisor == Divisor::One) return 1;
  const Shape& shape = whole_shape(context);
  double count = 1;
  for (const int axis : axes) count *= static_cast<double>(shape[shape.size() + axis].value());
  return 1 / (divisor == Divisor::Count ? count : std::sqrt(count));
}

}  // namespace tenfold::fft
