#include <nanobind/stl/string_view.h>

#include <string>
#include <string_view>

#include "python/src/linalg/bindings.h"
#include "python/src/submodules.h"
#include "tenfold/linalg/solve.h"

namespace tenfold::python {

linalg::QrOptions qr_options(std::string_view mode, bool fix_phases, bool nan_on_failure) {
  if (mode != "reduced" && mode != "complete") {
    throw ArgumentError("qr: mode is '" + std::string(mode) +
                        "', but must be 'reduced' or 'complete'");
  }
  return {mode == "complete" ? linalg::QrMode::Complete : linalg::QrMode::Reduced, fix_phases,
          nan_on_failure};
}

namespace {

const auto nan_on_failure = [] { return "nan_on_failure"_a = false; };
const auto fix_phases = [] { return "fix_phases"_a = false; };
const auto broadening = [] { return "broadening"_a = nb::none(); };

void bind_spectra(nb::module_& module) {
  const ResultType svd_result(module, "SVDResult", {"U", "S", "Vh"}, "x = (U * S) @ Vh.");
  module.def(
      "svd",
      [svd_result](const Tensor& x, bool full, bool fix, nb::handle width, bool nan) {
        const linalg::SvdOptions options = {full, fix, optional_real(width), nan};
        const auto [u, s, vh] = factoring(x, [&] { return linalg::svd(x, options); });
        return svd_result(u, s, vh);
      },
      "x"_a, "full_matrices"_a = true, nb::kw_only(), fix_phases(), broadening(), nan_on_failure(),
      nb::sig("def svd(x: numpy.typing.ArrayLike, /, full_matrices: bool = True, *, fix_phases: "
              "bool = False, broadening: float | None = None, nan_on_failure: bool = False) -> "
              "SVDResult"),
      "The singular value decomposition, with the values descending. `fix_phases` makes the\n"
      "largest element of each column of U real and positive. In derivatives, values that are\n"
      "closer than `broadening`, as a share of the largest, count as tied.");

  const auto eigensystem = [&](const char* name, const char* type, auto function, const char* doc) {
    const ResultType result(module, type, {"eigenvalues", "eigenvectors"},
                            "The values, and a column of length 1 for each.");
    const std::string signature =
        std::string("def ") + name +
        "(x: numpy.typing.ArrayLike, /, *, fix_phases: bool = False, broadening: float | None = "
        "None, nan_on_failure: bool = False) -> " +
        type;
    module.def(
        name,
        [result, function](const Tensor& x, bool fix, nb::handle width, bool nan) {
          const linalg::EigenOptions options = {fix, optional_real(width), nan};
          const auto [values, vectors] = factoring(x, [&] { return function(x, options); });
          return result(values, vectors);
        },
        "x"_a, nb::kw_only(), fix_phases(), broadening(), nan_on_failure(),
        nb::sig(signature.c_str()), doc);
  };
  eigensystem("eigh", "EighResult", linalg::eigh,
              "The ascending eigenvalues, and the eigenvectors, of the Hermitian part of x.");
  eigensystem("eig", "EigResult", linalg::eig,
              "The complex eigenvalues, in no particular order, and the right eigenvectors.");

  const auto values = [&](const char* name, auto function, const char* doc) {
    module.def(
        name,
        [function](const Tensor& x, bool nan) {
          return factoring(x, [&] { return function(x, {nan}); });
        },
        "x"_a, nb::kw_only(), nan_on_failure(), doc);
  };
  values("svdvals", linalg::svdvals, "The singular values, descending.");
  values("eigvalsh", linalg::eigvalsh, "The eigenvalues of the Hermitian part of x, ascending.");
  values("eigvals", linalg::eigvals, "The complex eigenvalues, in the order that `eig` gives.");
}

void bind_qr(nb::module_& module) {
  const auto signature = [](const char* head, const char* result) {
    return std::string("def ") + head +
           "mode: typing.Literal['reduced', 'complete'] = 'reduced', *, fix_phases: bool = False, "
           "nan_on_failure: bool = False) -> " +
           result;
  };
  const ResultType qr_result(module, "QRResult", {"Q", "R"}, "x = Q @ R.");
  module.def(
      "qr",
      [qr_result](const Tensor& x, std::string_view mode, bool fix, bool nan) {
        const linalg::QrOptions options = qr_options(mode, fix, nan);
        const auto [q, r] = factoring(x, [&] { return linalg::qr(x, options); });
        return qr_result(q, r);
      },
      "x"_a, "mode"_a = "reduced", nb::kw_only(), fix_phases(), nan_on_failure(),
      nb::sig(signature("qr(x: numpy.typing.ArrayLike, /, ", "QRResult").c_str()),
      "Q with orthonormal columns, and upper triangular R, whose diagonal is real.\n"
      "`fix_phases` keeps that diagonal from being negative.");

  module.def(
      "qr_extend",
      [qr_result](nb::handle factors, const Tensor& columns, std::string_view mode, bool fix,
                  bool nan) {
        const nb::tuple pair = items_of(factors, "the factors Q and R");
        if (pair.size() != 2) throw ArgumentError("qr_extend: `factors` must hold just Q and R");
        const linalg::Qr old = {from_python<Tensor>(pair[0]), from_python<Tensor>(pair[1])};
        const linalg::QrOptions options = qr_options(mode, fix, nan);
        const auto [q, r] =
            factoring(old.q, columns, [&] { return linalg::qr_extend(old, columns, options); });
        return qr_result(q, r);
      },
      "factors"_a, "columns"_a, "mode"_a = "reduced", nb::kw_only(), fix_phases(), nan_on_failure(),
      nb::sig(signature("qr_extend(factors: Sequence[numpy.typing.ArrayLike], columns: "
                        "numpy.typing.ArrayLike, ",
                        "QRResult")
                  .c_str()),
      "Given the factors of x in this mode, those of x with `columns` after it. The old columns\n"
      "of both stay as they are.");

  const ResultType pivoted(module, "PivotedQRResult", {"Q", "R", "columns"},
                           "x[:, columns] = Q @ R.");
  module.def(
      "qr_pivoted",
      [pivoted](const Tensor& x, std::string_view mode, bool fix, bool nan) {
        const linalg::QrOptions options = qr_options(mode, fix, nan);
        const auto [q, r, columns] = factoring(x, [&] { return linalg::qr_pivoted(x, options); });
        return pivoted(q, r, columns);
      },
      "x"_a, "mode"_a = "reduced", nb::kw_only(), fix_phases(), nan_on_failure(),
      nb::sig(signature("qr_pivoted(x: numpy.typing.ArrayLike, /, ", "PivotedQRResult").c_str()),
      "`qr` with the columns ordered so that the diagonal of R descends in size.");
}

void bind_triangular_factors(nb::module_& module) {
  const ResultType lu_result(module, "LUResult", {"rows", "L", "U"}, "x[rows] = L @ U.");
  module.def(
      "lu",
      [lu_result](const Tensor& x, bool nan) {
        const auto [rows, l, u] = factoring(x, [&] { return linalg::lu(x, {nan}); });
        return lu_result(rows, l, u);
      },
      "x"_a, nb::kw_only(), nan_on_failure(),
      nb::sig("def lu(x: numpy.typing.ArrayLike, /, *, nan_on_failure: bool = False) -> LUResult"),
      "LU with partial pivoting. L has ones on its diagonal. x may be singular.");

  const ResultType full(module, "FullLUResult", {"rows", "columns", "L", "U"},
                        "x[rows][:, columns] = L @ U.");
  module.def(
      "lu_full_pivot",
      [full](const Tensor& x, bool nan) {
        const auto [rows, columns, l, u] =
            factoring(x, [&] { return linalg::lu_full_pivot(x, {nan}); });
        return full(rows, columns, l, u);
      },
      "x"_a, nb::kw_only(), nan_on_failure(),
      nb::sig("def lu_full_pivot(x: numpy.typing.ArrayLike, /, *, nan_on_failure: bool = False) "
              "-> FullLUResult"),
      "LU in which each pivot is the largest element that was left.");

  module.def(
      "cholesky",
      [](const Tensor& x, bool upper, bool nan) {
        return factoring(x, [&] { return linalg::cholesky(x, {upper, nan}); });
      },
      "x"_a, nb::kw_only(), "upper"_a = false, nan_on_failure(),
      "The lower triangular L, or with `upper` its adjoint, for which L @ Lᴴ is the Hermitian\n"
      "part of x, which must be positive definite.");
}

void bind_solvers(nb::module_& module) {
  module.def(
      "solve",
      [](const Tensor& a, const Tensor& b, bool nan) {
        return factoring(a, b, [&] { return linalg::solve(a, b, {nan}); });
      },
      "x1"_a, "x2"_a, nb::kw_only(), nan_on_failure(),
      "The x for which x1 @ x = x2. x2 is a vector if it has one axis, and else holds matrices.");
  module.def(
      "triangular_solve",
      [](const Tensor& a, const Tensor& b, bool lower, bool unit_diagonal, bool adjoint,
         bool from_right, bool nan) {
        return factoring(a, b, [&] {
          return linalg::triangular_solve(a, b, {lower, unit_diagonal, adjoint, from_right, nan});
        });
      },
      "a"_a, "b"_a, nb::kw_only(), "lower"_a = false, "unit_diagonal"_a = false,
      "adjoint"_a = false, "from_right"_a = false, nan_on_failure(),
      "`solve` that reads only the upper or `lower` triangle of a. With `adjoint`, aᴴ takes the\n"
      "place of a, and `from_right` solves x @ a = b.");
}

}  // namespace

void bind_factorisations(nb::module_& module) {
  bind_spectra(module);
  bind_qr(module);
  bind_triangular_factors(module);
  bind_solvers(module);
}

}  // namespace tenfold::python
