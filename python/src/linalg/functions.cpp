#include <nanobind/stl/string_view.h>

#include <string>
#include <string_view>
#include <utility>

#include "python/src/linalg/bindings.h"
#include "python/src/submodules.h"
#include "tenfold/linalg/matrix_functions.h"
#include "tenfold/linalg/norms.h"
#include "tenfold/linalg/products.h"

namespace tenfold::python {
namespace {

using linalg::NormOrder;

NormOrder norm_order(nb::handle source) {
  if (!nb::isinstance<nb::str>(source)) return real_number(source);
  const auto name = nb::cast<std::string_view>(source);
  if (name == "fro") return NormOrder::Frobenius;
  if (name == "nuc") return NormOrder::Nuclear;
  throw ArgumentError("norm: ord is '" + std::string(name) +
                      "', but must be a number, 'fro' or 'nuc'");
}

void bind_matrix_functions(nb::module_& module) {
  const auto nan_on_failure = "nan_on_failure"_a = false;
  const auto rtol = "rtol"_a = nb::none();

  const auto of_square = [&](const char* name, auto function, const char* doc) {
    module.def(
        name,
        [function](const Tensor& x, bool nan) {
          return factoring(x, [&] { return function(x, {nan}); });
        },
        "x"_a, nb::kw_only(), nan_on_failure, doc);
  };
  of_square("inv", linalg::inv, "The inverse.");
  of_square("det", linalg::det, "The determinant. Its derivatives are right where it is 0 too.");
  of_square("expm", linalg::expm, "The matrix exponential.");

  const ResultType slogdet(module, "SlogdetResult", {"sign", "logabsdet"},
                           "det(x) = sign * exp(logabsdet).");
  module.def(
      "slogdet",
      [slogdet](const Tensor& x, bool nan) {
        const auto [sign, size] = factoring(x, [&] { return linalg::slogdet(x, {nan}); });
        return slogdet(sign, size);
      },
      "x"_a, nb::kw_only(), nan_on_failure,
      nb::sig("def slogdet(x: numpy.typing.ArrayLike, /, *, nan_on_failure: bool = False) -> "
              "SlogdetResult"),
      "The sign or phase of the determinant, and the logarithm of its size.");

  module.def(
      "matrix_power",
      [](const Tensor& x, nb::handle n, bool nan) {
        const auto exponent = from_python<std::int64_t>(n);
        return factoring(x, [&] { return linalg::matrix_power(x, exponent, {nan}); });
      },
      "x"_a, "n"_a, nb::kw_only(), nan_on_failure, "x @ x @ ..., of the inverse if n is negative.");

  const auto with_rank = [&](const char* name, auto function, const char* doc) {
    module.def(
        name,
        [function](const Tensor& x, std::optional<Tensor> tolerance, bool nan) {
          return factoring(x, [&] { return function(x, {std::move(tolerance), nan}); });
        },
        "x"_a, nb::kw_only(), rtol, nan_on_failure, doc);
  };
  with_rank("matrix_rank", linalg::matrix_rank,
            "How many singular values exceed `rtol` times the largest. By default `rtol` is the\n"
            "dtype's precision times the longer side.");
  with_rank("pinv", linalg::pinv, "The pseudo-inverse, at the rank that `matrix_rank` gives.");

  const ResultType lstsq(module, "LstsqResult",
                         {"solution", "residuals", "rank", "singular_values"},
                         "`residuals` is the squared length of a @ solution - b.");
  module.def(
      "lstsq",
      [lstsq](const Tensor& a, const Tensor& b, std::optional<Tensor> tolerance, bool nan) {
        const auto [x, residuals, rank, s] =
            factoring(a, [&] { return linalg::lstsq(a, b, {std::move(tolerance), nan}); });
        return lstsq(x, residuals, rank, s);
      },
      "a"_a, "b"_a, nb::kw_only(), rtol, nan_on_failure,
      nb::sig("def lstsq(a: numpy.typing.ArrayLike, b: numpy.typing.ArrayLike, *, rtol: "
              "numpy.typing.ArrayLike | None = None, nan_on_failure: bool = False) -> LstsqResult"),
      "The shortest x of those that make a @ x - b shortest. b is as for `solve`.");
}

void bind_norms(nb::module_& module) {
  module.def(
      "vector_norm",
      [](const Tensor& x, const Axes& axes, bool keepdims, nb::handle ord) {
        return unlocked_if_large(linalg::vector_norm)(x, {axes, keepdims, real_number(ord)});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, "ord"_a = 2,
      "sum(abs(x) ** ord) ** (1 / ord), without overflow. ±inf give the largest and least size,\n"
      "and 0 counts the elements that are not zero.");
  module.def(
      "matrix_norm",
      [](const Tensor& x, bool keepdims, nb::handle ord) {
        const linalg::MatrixNormOptions options = {
            keepdims, ord.is_none() ? NormOrder::Frobenius : norm_order(ord)};
        return factoring(x, [&] { return linalg::matrix_norm(x, options); });
      },
      "x"_a, nb::kw_only(), "keepdims"_a = false, "ord"_a.none() = "fro",
      "`ord` is 'fro', 'nuc', or 1, 2 or inf for the largest column sum, singular value or row\n"
      "sum. Their negatives give the least.");
  module.def(
      "norm",
      [](const Tensor& x, nb::handle ord, const Axes& axes, bool keepdims) {
        if (ord.is_none()) return unlocked_if_large(linalg::norm)(x, {{}, axes, keepdims});
        const linalg::NormOptions options = {norm_order(ord), axes, keepdims};
        return factoring(x, [&] { return linalg::norm(x, options); });
      },
      "x"_a, "ord"_a = nb::none(), "axis"_a = nb::none(), "keepdims"_a = false,
      "`vector_norm` over one axis, or `matrix_norm` over two. With no `ord`, the Euclidean norm.");
}

void bind_products(nb::module_& module) {
  const auto of_all_pairs = [&](const char* name, auto function, const char* doc) {
    module.def(
        name,
        [function](const Tensor& a, const Tensor& b) {
          return factoring(a, b, [&] { return function(a, b); });
        },
        "x1"_a, "x2"_a, doc);
  };
  of_all_pairs("kron", linalg::kron, "The Kronecker product, over all axes.");
  of_all_pairs("outer", linalg::outer, "x1[:, None] * x2, of two vectors.");

  const auto along_axis = [&](const char* name, auto function, const char* doc) {
    module.def(
        name,
        [function](const Tensor& a, const Tensor& b, int axis) {
          const Unlocked others_run(Work(a, b).is_large());
          return function(a, b, axis);
        },
        "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, doc);
  };
  along_axis("cross", linalg::cross, "The cross product of vectors of length 3.");
  along_axis("vecdot", linalg::vecdot, "sum(conj(x1) * x2, axis).");

  module.def("diagonal", linalg::diagonal, "x"_a, nb::kw_only(), "offset"_a = 0,
             "A view of a diagonal of the last two axes.");
  module.def("trace", unlocked_if_large(linalg::trace), "x"_a, nb::kw_only(), "offset"_a = 0,
             "dtype"_a = nb::none(), "The sum along a diagonal of the last two axes.");
}

}  // namespace

void bind_linalg_functions(nb::module_& module) {
  bind_matrix_functions(module);
  bind_norms(module);
  bind_products(module);
}

}  // namespace tenfold::python
