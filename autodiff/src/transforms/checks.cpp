#include "autodiff/src/transforms/checks.h"

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/elementwise.h"

namespace tenfold {

void check_differentiable(std::string_view op, std::string_view what, const Tensor& x) {
  check_not_escaped(op, x);
  if (is_inexact(x.dtype())) return;
  fail<DTypeError>(
      "{}: {} is {}, and an integer or a bool has no derivative; make it a float (write 2.0 for 2, "
      "or use astype), or leave it out of what is differentiated",
      op, what, to_string(type_of(x)));
}

void check_holomorphic(std::string_view op, std::span<const Tensor> primals,
                       std::span<const Tensor> values) {
  for (const std::span<const Tensor> tensors : {primals, values}) {
    for (const Tensor& x : tensors) {
      if (is_complex(x.dtype())) continue;
      fail<DTypeError>(
          "{}: a holomorphic function has complex arguments and results, but one is {}; convert it "
          "with astype, or leave out holomorphic",
          op, x.dtype());
    }
  }
}

Tensor as_tangent(std::string_view op, std::string_view what, const Tensor& tangent,
                  const TensorType& type) {
  check_not_escaped(op, tangent);
  if (!assume_same_shape(op, tangent.shape(), type.shape)) {
    fail<ShapeError>("{}: {} has shape {}, but must have the shape of its value, {}", op, what,
                     tangent.shape(), type.shape);
  }
  if (kind(tangent.dtype()) > kind(type.dtype)) {
    fail<DTypeError>("{}: {} is {}, but its value is {}; take real() of it first", op, what,
                     tangent.dtype(), type.dtype);
  }
  // A value of rank 0 on the CPU mixes with a GPU, so what a rule makes for it may be on either.
  if (tangent.device() != type.device && !mixes_anywhere(type) &&
      !mixes_anywhere(type_of(tangent))) {
    fail<DeviceError>("{}: {} is on {}, but its value is on {}; move it with to()", op, what,
                      tangent.device(), type.device);
  }
  Tensor typed =
      tangent.dtype() == type.dtype ? with_weakness(tangent, false) : astype(tangent, type.dtype);
  return conformed(on_device(std::move(typed), type.device), type.shape);
}

Tensors as_tangents(std::string_view op, std::string_view what, std::span<const Tensor> tangents,
                    std::span<const TensorType> types) {
  if (tangents.size() != types.size()) {
    fail<ArgumentError>("{}: got {} {}(s) for {} tensor(s); give one for each", op, tangents.size(),
                        what, types.size());
  }
  Tensors checked(tangents.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!tangents[i].defined() || !is_inexact(types[i].dtype)) continue;
    const bool fits = type_of(tangents[i]) == types[i];
    checked[i] = as_tangent(op, fits ? "" : fmt::format("{} {}", what, i), tangents[i], types[i]);
  }
  return checked;
}

}  // namespace tenfold
