#include "tenfold/contraction.h"

#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"

namespace tenfold::python {
namespace {

nb::tuple pair_of(nb::handle source, const char* expected) {
  nb::tuple items = items_of(source, expected);
  if (items.size() != 2) {
    throw ArgumentError(std::string("expected ") + expected + ", not " + nb::repr(source).c_str());
  }
  return items;
}

std::pair<AxisList, AxisList> paired_axes(nb::handle source) {
  const nb::tuple sides = pair_of(source, "a list of axes for each of the two operands");
  return {from_python<AxisList>(sides[0]), from_python<AxisList>(sides[1])};
}

Tensor general_product(const Tensor& lhs, const Tensor& rhs, nb::handle numbers, bool conjugate_lhs,
                       bool conjugate_rhs) {
  const nb::tuple roles =
      pair_of(numbers, "((lhs_contracting, rhs_contracting), (lhs_batch, rhs_batch))");
  const auto [lhs_contracting, rhs_contracting] = paired_axes(roles[0]);
  const auto [lhs_batch, rhs_batch] = paired_axes(roles[1]);
  const Unlocked others_run(Work::of_all_pairs(lhs, rhs).is_large());
  return dot_general(lhs, rhs, {lhs_contracting, rhs_contracting, lhs_batch, rhs_batch},
                     {conjugate_lhs, conjugate_rhs});
}

Tensor tensor_product(const Tensor& a, const Tensor& b, nb::handle axes) {
  const bool is_large = Work::of_all_pairs(a, b).is_large();
  if (is_integer(axes)) {
    const int count = from_python<int>(axes);
    const Unlocked others_run(is_large);
    return tensordot(a, b, count);
  }
  const auto [a_axes, b_axes] = paired_axes(axes);
  const Unlocked others_run(is_large);
  return tensordot(a, b, a_axes, b_axes);
}

}  // namespace

void bind_contraction(nb::module_& module) {
  module.def(
      "matmul",
      [](const Tensor& a, const Tensor& b) {
        const Unlocked others_run(Work(a, b).is_large());
        return matmul(a, b);
      },
      "x1"_a, "x2"_a, "x1 @ x2: the product of the matrices in the last two axes.");
  module.def("tensordot", tensor_product, "x1"_a, "x2"_a, "axes"_a = 2,
             "Contracts the last `axes` axes of x1 with the first of x2, or two lists of axes.");
  module.def("dot_general", general_product, "lhs"_a, "rhs"_a, "dimension_numbers"_a, nb::kw_only(),
             "conjugate_lhs"_a = false, "conjugate_rhs"_a = false,
             "StableHLO's dot_general, with `dimension_numbers` as\n"
             "((lhs_contracting, rhs_contracting), (lhs_batch, rhs_batch)).");
}

}  // namespace tenfold::python
