#include "tenfold/manipulation.h"

#include <nanobind/stl/string.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "python/src/arrays/dims.h"
#include "python/src/arrays/subscripts.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/creation.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/dynamic_sizes.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold::python {
namespace {

PadWidth to_pad_width(nb::handle source) {
  const auto parts = from_python<Shape>(source);
  if (parts.empty() || parts.size() > 3) {
    throw ArgumentError("pad: a width is n, (low, high) or (low, high, interior), not " +
                        to_string(parts));
  }
  return {parts[0], parts[parts.size() > 1 ? 1 : 0],
          parts.size() > 2 ? detail::decide_value("pad: an interior width", parts[2]) : 0};
}

Tensor padded(const Tensor& x, nb::handle source, const HeldOperand& value) {
  InlineVector<PadWidth> widths;
  const nb::tuple items = integers_of(source);
  if (!items.empty() && is_integer(items[0])) {
    if (items.size() > 2) {
      throw ArgumentError("pad: give n, (low, high), or a sequence with one width for each axis");
    }
    widths.push_back(to_pad_width(items));
  } else {
    for (const nb::handle item : items) widths.push_back(to_pad_width(item));
  }
  return unlocked(pad)(x, widths, {.value = value.operand(is_inexact(x.dtype()))});
}

Tensor sliced(const Tensor& x, nb::handle source) {
  std::vector<Slice> slices;
  for (const nb::handle item : items_of(source, "a sequence of slices")) {
    slices.push_back(to_slice(item));
  }
  return slice(x, slices);
}

Tensor rolled(const Tensor& x, nb::handle source, const Axes& axes) {
  const nb::tuple items = integers_of(source);
  if (items.size() == 1 && symbolic_size(items[0]))
    return roll(x, from_python<Dim>(items[0]), axes);
  bool has_symbols = false;
  for (const nb::handle item : items) has_symbols = has_symbols || symbolic_size(item);
  if (has_symbols && items.size() == axes.list().size()) {
    Tensor result = x;
    for (std::size_t i = 0; i < items.size(); ++i)
      result = roll(result, from_python<Dim>(items[i]), axes.list()[i]);
    return result;
  }
  InlineVector<std::int64_t> shifts;
  for (const nb::handle item : items) {
    shifts.push_back(from_python<std::int64_t>(item));
  }
  const Unlocked others_run(Work(x).is_large());
  return roll(x, shifts, axes);
}

Shape common_shape(const nb::args& arguments) {
  std::vector<Shape> shapes;
  for (const nb::handle argument : arguments) shapes.push_back(from_python<Shape>(argument));
  return broadcast_shapes(shapes);
}

auto along_diagonal(Tensor (*op)(const Tensor&, const DiagonalOptions&)) {
  return [op](const Tensor& x, std::int64_t offset, int axis1, int axis2) {
    return unlocked_if_large(op)(x, {offset, axis1, axis2});
  };
}

Tensor reshaped(const Tensor& x, const Shape& shape, std::optional<bool> copy_wanted) {
  if (copy_wanted == true) return reshape(copy(x), shape);
  Tensor result = reshape(x, shape);
  if (copy_wanted == false && !result.is_traced() && result.size() > 0 &&
      result.data() != x.data()) {
    throw ArgumentError("reshape: copy=False, but these strides need a copy");
  }
  return result;
}

Tensor transposed(const Tensor& x, std::optional<AxisList> axes) {
  if (!axes) {
    axes.emplace();
    for (int axis = x.ndim() - 1; axis >= 0; --axis) axes->push_back(axis);
  }
  return permute_dims(x, *axes);
}

nb::list grids(const nb::args& vectors, const std::string& indexing) {
  if (indexing != "xy" && indexing != "ij") {
    throw ArgumentError(R"(meshgrid: indexing is "xy" or "ij", not ")" + indexing + '"');
  }
  return nb::list(
      to_tuple(meshgrid(from_python<std::vector<Tensor>>(vectors),
                        indexing == "xy" ? GridIndexing::Cartesian : GridIndexing::Matrix)));
}

Tensor repeated(const Tensor& x, nb::handle source, std::optional<int> axis) {
  if (PyLong_Check(source.ptr()) || symbolic_size(source)) {
    const auto count = from_python<Dim>(source);
    const Unlocked others_run;
    return repeat(x, count, axis);
  }
  const auto counts = from_python<Tensor>(source);
  const Unlocked others_run;
  return repeat(x, counts, axis);
}

void bind_repetition(nb::module_& module) {
  module.def(
      "broadcast_arrays",
      [](const nb::args& arrays) {
        return nb::list(to_tuple(broadcast_arrays(from_python<std::vector<Tensor>>(arrays))));
      },
      nb::sig("def broadcast_arrays(*arrays: numpy.typing.ArrayLike) -> list[tenfold.Tensor]"),
      "Views that have the shape of all of them.");
  module.def("meshgrid", grids, "arrays"_a, "indexing"_a = "xy",
             nb::sig("def meshgrid(*arrays: numpy.typing.ArrayLike, indexing: str = 'xy') -> "
                     "list[tenfold.Tensor]"),
             "For each vector, a view that runs through it along an axis of its own. With \"xy\", "
             "the\nfirst two axes are swapped.");
  module.def("tile", unlocked(tile), "x"_a, "repetitions"_a, "Copies of `x` side by side.");
  module.def("repeat", repeated, "x"_a, "repeats"_a, "axis"_a = nb::none(),
             "Each position along `axis`, or of the flattened tensor, so many times "
             "over.\n\n`repeats` is an integer, or a tensor with one for each position.");
}

void bind_views(nb::module_& module) {
  module.def("permute_dims", permute_dims, "x"_a, "axes"_a,
             "A view whose axis i is axis `axes[i]` of `x`.");
  module.def("transpose", transposed, "x"_a, "axes"_a = nb::none(),
             "NumPy's name for `permute_dims`. By default it reverses the axes.");
  module.def("matrix_transpose", matrix_transpose, "x"_a, "A view with the last two axes swapped.");
  module.def("moveaxis", moveaxis, "x"_a, "source"_a, "destination"_a,
             "A view with the `source` axes at `destination`, and the others in their old order.");
  module.def("reshape", unlocked_if_large(reshaped), "x"_a, "shape"_a, nb::kw_only(),
             "copy"_a = nb::none(),
             "The same elements in row-major order. One extent may be -1, and is then worked out.");
  module.def("squeeze", squeeze, "x"_a, "axis"_a = nb::none(),
             "A view without these axes of extent 1; by default, without any.");
  module.def("expand_dims", expand_dims, "x"_a, "axis"_a = 0,
             "A view with axes of extent 1 at these positions of the result.");
  module.def("broadcast_shapes", common_shape, "The shape that these shapes broadcast to.");
  module.def("broadcast_to", broadcast_to, "x"_a, "shape"_a,
             "A view that repeats `x`, whose axes line up with the last of `shape`.");
  module.def("broadcast_in_dim", broadcast_in_dim, "x"_a, "shape"_a, "axes"_a,
             "A view that repeats `x`, whose axis i becomes axis `axes[i]`.");
  module.def("slice", sliced, "x"_a, "slices"_a,
             "A view, with one Python slice for each of the first axes.");
  module.def("flip", flip, "x"_a, "axis"_a = nb::none(), "A view with these axes reversed.");
  module.def(
      "unstack", [](const Tensor& x, int axis) { return to_tuple(unstack(x, axis)); }, "x"_a,
      "axis"_a = 0,
      nb::sig(
          "def unstack(x: numpy.typing.ArrayLike, axis: int = 0) -> tuple[tenfold.Tensor, ...]"),
      "A view for each position along `axis`, without that axis.");
}

void bind_diagonals(nb::module_& module) {
  using Op = Tensor (*)(const Tensor&, std::int64_t);
  const auto bind = [&](const char* name, Op op, const char* doc) {
    module.def(name, unlocked(op), "x"_a, "k"_a = 0, doc);
  };
  const auto bind_triangle = [&](const char* name, Tensor (*op)(const Tensor&, Dim),
                                 const char* doc) {
    const auto call = [op](const Tensor& x, nb::handle k) {
      return unlocked(op)(x,
                          symbolic_size(k) ? from_python<Dim>(k) : clamped_integer(k, -far, far));
    };
    module.def(name, call, "x"_a, "k"_a = 0, doc);
  };
  bind_triangle("tril", tril, "Each matrix in the last two axes, with zeros above diagonal `k`.");
  bind_triangle("triu", triu, "Each matrix in the last two axes, with zeros below diagonal `k`.");

  bind("embed_diagonal", embed_diagonal,
       "Square matrices with the last axis of `x` on diagonal `k`, and else zeros.");
  bind("diag", diag, "`embed_diagonal` of a vector, or `diagonal` of a matrix.");
  module.def("diagonal", along_diagonal(diagonal), "x"_a, "offset"_a = 0, "axis1"_a = 0,
             "axis2"_a = 1, "A view without the two axes, and with their diagonal as its last.");
  module.def("trace", along_diagonal(trace), "x"_a, "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1,
             "The sum along a diagonal.");
}

void bind_dynamic_sizes(nb::module_& module) {
  module.def(
      "dynamic_truncate",
      [](const Tensor& x, int axis, const HeldOperand& size) {
        return unlocked(dynamic_truncate)(x, axis, size.operand());
      },
      "x"_a, "axis"_a, "size"_a,
      "A view of the first `size` entries along `axis`.\n\n"
      "`size` is an integer scalar, which may be traced. It is clamped to lie between 0 and the\n"
      "extent.");
  module.def(
      "pad_to_match", unlocked(pad_to_match), "x"_a, "reference"_a, "axis"_a,
      "`x` with zeros after it along `axis`, up to the extent that `reference` has there.\n\n"
      "If `x` is at least that long, it stays as it is.");
  module.def(
      "shape_of",
      [](const Tensor& x, std::optional<int> axis) {
        return axis ? shape_of(x, *axis) : shape_of(x);
      },
      "x"_a, "axis"_a = nb::none(),
      "The extents of `x` as an int64 vector on its device, or that of `axis` as a scalar.");
}

}  // namespace

void bind_manipulation(nb::module_& module) {
  bind_views(module);
  bind_repetition(module);
  bind_diagonals(module);
  bind_dynamic_sizes(module);
  module.def("pad", padded, "x"_a, "widths"_a, nb::kw_only(), "constant_values"_a = 0,
             "`x` with a constant around, and between, its elements.\n\n"
             "`widths` is n or (low, high) for all axes, or has a (low, high) or\n"
             "(low, high, interior) for each. Negative edges crop.");
  module.def("concat", unlocked(concat), "arrays"_a, "axis"_a.none() = 0,
             "Joins along an axis that they have, or flattened if it is None.");
  module.def("stack", unlocked(stack), "arrays"_a, "axis"_a = 0, "Joins along a new axis.");
  module.def("roll", rolled, "x"_a, "shift"_a, "axis"_a = nb::none(),
             "Moves elements towards higher indexes, and round to the start. With no axis, it\n"
             "rolls the flattened tensor.");
}

}  // namespace tenfold::python
