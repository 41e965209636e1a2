#include "tenfold/creation.h"

#include <cstdint>
#include <optional>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold::python {
namespace {

using MaybeDType = std::optional<DType>;
using MaybeDevice = std::optional<Device>;

Tensor filled(const Shape& shape, const HeldOperand& held, MaybeDType dtype, MaybeDevice device) {
  const Operand value = held.operand(dtype && is_inexact(*dtype));
  const Device place = device.value_or(value.is_tensor() ? value.tensor().device() : cpu());
  const Unlocked others_run(Work(shape, place).is_large());
  if (!value.is_tensor()) return full(shape, value.scalar(), dtype, place);
  const Tensor& x = value.tensor();
  return contiguous(broadcast_to(astype(x, dtype.value_or(x.dtype())).to(place), shape));
}

Tensor filled_like(const Tensor& x, const HeldOperand& value, MaybeDType dtype,
                   MaybeDevice device) {
  return filled(x.shape(), value, dtype.value_or(x.dtype()), device.value_or(x.device()));
}

auto constant(Tensor (*make)(const Shape&, DType, Device)) {
  return [make](const Shape& shape, MaybeDType dtype, Device device) {
    const Unlocked others_run(Work(shape, device).is_large());
    return make(shape, dtype.value_or(float64), device);
  };
}

auto constant_like(Tensor (*make)(const Tensor&, MaybeDType, MaybeDevice)) {
  return [make](const Tensor& x, MaybeDType dtype, MaybeDevice device) {
    const Unlocked others_run(Work(x, device.value_or(cpu())).is_large());
    return make(x, dtype, device);
  };
}

Tensor range(nb::handle first, nb::handle second, const Scalar& step, MaybeDType dtype,
             Device device) {
  const nb::object start = second.is_none() ? nb::int_(0) : nb::borrow(first);
  const nb::handle stop = second.is_none() ? first : second;
  if ((symbolic_size(start) || symbolic_size(stop)) && is_integer(start) && is_integer(stop) &&
      step.kind() == DTypeKind::Integer) {
    return arange(from_python<Dim>(start), from_python<Dim>(stop), step.integer(), dtype, device);
  }
  const auto from = from_python<Scalar>(start);
  const auto to = from_python<Scalar>(stop);
  const Unlocked others_run;
  return arange(from, to, step, dtype, device);
}

Tensor evenly_spaced(const Scalar& start, const Scalar& stop, Dim count, MaybeDType dtype,
                     Device device, bool endpoint) {
  return linspace(start, stop, count, {.dtype = dtype, .endpoint = endpoint, .device = device});
}

Tensor identity(Dim rows, std::optional<Dim> columns, std::int64_t k, MaybeDType dtype,
                Device device) {
  return eye(rows,
             {.columns = columns, .k = k, .dtype = dtype.value_or(float64), .device = device});
}

Tensor positions(const Shape& shape, int axis, MaybeDType dtype, Device device) {
  return iota(shape, axis, dtype.value_or(int64), device);
}

}  // namespace

void bind_creation(nb::module_& module) {
  const auto dtype = "dtype"_a = nb::none();
  const auto device = "device"_a = nb::none();
  module.def("zeros", constant(zeros), "shape"_a, dtype, nb::kw_only(), device,
             "A tensor of zeros, by default of float64.");
  module.def("ones", constant(ones), "shape"_a, dtype, nb::kw_only(), device,
             "A tensor of ones, by default of float64.");
  module.def("empty", constant(zeros), "shape"_a, dtype, nb::kw_only(), device,
             "The same as `zeros`, since a tensor always has a value.");
  module.def("empty_like", constant_like(zeros_like), "x"_a, dtype, nb::kw_only(), device,
             "The same as `zeros_like`.");
  module.def("full", filled, "shape"_a, "fill_value"_a, dtype, nb::kw_only(), device,
             "A tensor that holds `fill_value` everywhere, by default in its dtype.");
  module.def("zeros_like", constant_like(zeros_like), "x"_a, dtype, nb::kw_only(), device,
             "Zeros with the shape and, by default, the dtype and device of `x`.");
  module.def("ones_like", constant_like(ones_like), "x"_a, dtype, nb::kw_only(), device,
             "Ones with the shape and, by default, the dtype and device of `x`.");
  module.def("full_like", filled_like, "x"_a, "fill_value"_a, dtype, nb::kw_only(), device,
             "`fill_value` with the shape and, by default, the dtype and device of `x`.");
  module.def("arange", range, "start"_a, "stop"_a = nb::none(), "step"_a = 1, nb::kw_only(), dtype,
             device,
             "`start + i * step` while it is short of `stop`; with one argument, from 0 to it.");
  module.def("linspace", unlocked(evenly_spaced), "start"_a, "stop"_a, "num"_a, nb::kw_only(),
             dtype, device, "endpoint"_a = true,
             "`num` evenly spaced numbers from `start` to `stop`.");
  module.def("eye", unlocked(identity), "n_rows"_a, "n_cols"_a = nb::none(), "k"_a = 0,
             nb::kw_only(), dtype, device, "A matrix with ones on diagonal `k`, and else zeros.");
  module.def("iota", unlocked(positions), "shape"_a, "axis"_a, nb::kw_only(), dtype, device,
             "Each element is its own index along `axis`, by default of int64.");
  module.def("copy", unlocked_if_large(copy), "x"_a,
             "The same value, contiguous and in storage of its own.");
}

}  // namespace tenfold::python
