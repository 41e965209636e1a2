#include "tenfold/linalg/truncation.h"

#include <nanobind/stl/string_view.h>

#include <optional>
#include <string>

#include "python/src/linalg/bindings.h"
#include "python/src/submodules.h"

namespace tenfold::python {
namespace {

/// Binds a function that takes the `Leading` parameters and then the options of a truncation.
template <class... Leading>
struct Truncating {
  template <class Function, class... Names>
  static void bind(nb::module_& module, const char* name, const char* leading, const char* result,
                   Function function, const char* doc, Names... names) {
    const std::string signature =
        std::string("def ") + name + "(x: numpy.typing.ArrayLike, /, " + leading +
        "max_rank: int | None = None, max_discarded_weight: numpy.typing.ArrayLike | None = None, "
        "*, keep_ties: bool = False, fix_phases: bool = False, broadening: float | None = None, "
        "nan_on_failure: bool = False) -> " +
        result;
    module.def(
        name,
        [function](const Leading&... given, std::optional<Dim> rank,
                   const std::optional<HeldOperand>& weight, bool ties, bool fix, nb::handle width,
                   bool nan) {
          linalg::TruncationOptions options = {rank, {}, ties, fix, optional_real(width), nan};
          if (weight) options.max_discarded_weight = weight->operand(true);
          return function(given..., options);
        },
        names..., "max_rank"_a = nb::none(), "max_discarded_weight"_a = nb::none(), nb::kw_only(),
        "keep_ties"_a = false, "fix_phases"_a = false, "broadening"_a = nb::none(),
        "nan_on_failure"_a = false, nb::sig(signature.c_str()), doc);
  }
};

}  // namespace

void bind_truncation(nb::module_& module) {
  const ResultType svd(module, "TruncatedSVDResult", {"U", "S", "Vh", "discarded_weight"},
                       "x ≈ (U * S) @ Vh. The weight is the share of Σs² that was dropped.");
  Truncating<Tensor>::bind(
      module, "svd_truncated", "", "TruncatedSVDResult",
      [svd](const Tensor& x, const linalg::TruncationOptions& options) {
        const auto [u, s, vh, lost] =
            factoring(x, [&] { return linalg::svd_truncated(x, options); });
        return svd(u, s, vh, lost);
      },
      "The SVD, cut to the fewest values that discard no more than `max_discarded_weight`, and to\n"
      "at most `max_rank`. `keep_ties` does not cut between tied values. With either that or a\n"
      "weight, the rank is a size that depends on data.",
      "x"_a);
  Truncating<Tensor, AxisList>::bind(
      module, "tensor_svd", "left: int | collections.abc.Sequence[int], ", "TruncatedSVDResult",
      [svd](const Tensor& x, const AxisList& left, const linalg::TruncationOptions& options) {
        const auto [u, s, vh, lost] =
            factoring(x, [&] { return linalg::tensor_svd(x, left, options); });
        return svd(u, s, vh, lost);
      },
      "`svd_truncated` of x as one matrix, whose rows are the axes `left`. The new bond is the "
      "last\n"
      "axis of U and the first of Vh.",
      "x"_a, "left"_a);

  const ResultType eigh(
      module, "TruncatedEighResult", {"eigenvalues", "eigenvectors", "discarded_weight"},
      "The weight is the share of the sum of squared eigenvalues that was dropped.");
  Truncating<Tensor>::bind(
      module, "eigh_truncated", "", "TruncatedEighResult",
      [eigh](const Tensor& x, const linalg::TruncationOptions& options) {
        const auto [values, vectors, lost] =
            factoring(x, [&] { return linalg::eigh_truncated(x, options); });
        return eigh(values, vectors, lost);
      },
      "The eigenvalues of the Hermitian part of x that are largest in magnitude, in that order, "
      "and\n"
      "their vectors. It cuts as `svd_truncated` does.",
      "x"_a);

  module.def(
      "tensor_qr",
      [result = nb::handle(module.attr("QRResult"))](const Tensor& x, const AxisList& left,
                                                     std::string_view mode, bool fix, bool nan) {
        const linalg::QrOptions options = qr_options(mode, fix, nan);
        const auto [q, r] = factoring(x, [&] { return linalg::tensor_qr(x, left, options); });
        return result(q, r);
      },
      "x"_a, "left"_a, "mode"_a = "reduced", nb::kw_only(), "fix_phases"_a = false,
      "nan_on_failure"_a = false,
      nb::sig("def tensor_qr(x: numpy.typing.ArrayLike, /, left: int | "
              "collections.abc.Sequence[int], mode: typing.Literal['reduced', 'complete'] = "
              "'reduced', *, fix_phases: bool = False, nan_on_failure: bool = False) -> QRResult"),
      "`qr` of x as one matrix, whose rows are the axes `left`. The new bond is the last axis of "
      "Q\n"
      "and the first of R.");

  module.def(
      "low_rank",
      [](const Tensor& x, Dim rank, nb::handle width, bool nan) {
        const linalg::LowRankOptions options = {optional_real(width), nan};
        return factoring(x, [&] { return linalg::low_rank(x, rank, options); });
      },
      "a"_a, "rank"_a, nb::kw_only(), "broadening"_a = nb::none(), "nan_on_failure"_a = false,
      nb::sig("def low_rank(a: numpy.typing.ArrayLike, rank: int, *, broadening: float | None = "
              "None, nan_on_failure: bool = False) -> tenfold.Tensor"),
      "The nearest matrix of at most this rank. Its derivatives need a gap only at the cut.");
}

}  // namespace tenfold::python
