#include "tenfold/linalg/krylov.h"

#include <optional>
#include <string>

#include "python/src/linalg/bindings.h"
#include "python/src/submodules.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

/// It refers to `function`, and takes the GIL to call it.
linalg::LinearOperator as_operator(const char* caller, nb::handle function) {
  check_callable(caller, function);
  const auto product = callback([function](std::span<const Tensor> x) {
    return from_python<Tensor>(call_with(function, nb::make_tuple(x[0])));
  });
  return [product](const Tensor& x) { return product({&x, 1}); };
}

std::string signature(const char* name, const char* rest, const char* result) {
  return std::string("def ") + name +
         "(a: collections.abc.Callable[[tenfold.Tensor], tenfold.Tensor], " + rest +
         ", tolerance: float | None = None, max_iterations: int | None = None, nan_on_failure: "
         "bool = False) -> " +
         result;
}

using Solver = Tensor (*)(const linalg::LinearOperator&, const Tensor&,
                          const linalg::IterativeOptions&);

Tensor solved(const char* caller, Solver solver, nb::handle a, const Tensor& b,
              nb::handle preconditioner, linalg::IterativeOptions options) {
  const linalg::LinearOperator product = as_operator(caller, a);
  if (!preconditioner.is_none()) options.preconditioner = as_operator(caller, preconditioner);
  return without_gil([&] { return solver(product, b, options); });
}

}  // namespace

void bind_krylov(nb::module_& module) {
  const std::string system =
      "b: numpy.typing.ArrayLike, *, start: numpy.typing.ArrayLike | None = None, preconditioner: "
      "collections.abc.Callable[[tenfold.Tensor], tenfold.Tensor] | None = None";
  module.def(
      "cg",
      [](nb::handle a, const Tensor& b, const std::optional<Tensor>& start,
         nb::handle preconditioner, nb::handle tolerance, std::optional<std::int64_t> steps,
         bool nan) {
        return solved("cg", linalg::cg, a, b, preconditioner,
                      {.tolerance = optional_real(tolerance),
                       .max_iterations = steps,
                       .start = start,
                       .nan_on_failure = nan});
      },
      "a"_a.none(), "b"_a, nb::kw_only(), "start"_a = nb::none(), "preconditioner"_a = nb::none(),
      "tolerance"_a = nb::none(), "max_iterations"_a = nb::none(), "nan_on_failure"_a = false,
      nb::sig(signature("cg", system.c_str(), "tenfold.Tensor").c_str()),
      "The x for which a(x) = b, by conjugate gradients. The linear function `a` is Hermitian and\n"
      "positive definite. It is traced, and x is differentiated in all that it captures.");
  module.def(
      "gmres",
      [](nb::handle a, const Tensor& b, const std::optional<Tensor>& start,
         nb::handle preconditioner, std::int64_t restart, nb::handle tolerance,
         std::optional<std::int64_t> steps, bool nan) {
        return solved("gmres", linalg::gmres, a, b, preconditioner,
                      {optional_real(tolerance), steps, start, {}, restart, nan});
      },
      "a"_a.none(), "b"_a, nb::kw_only(), "start"_a = nb::none(), "preconditioner"_a = nb::none(),
      "restart"_a = linalg::IterativeOptions().restart, "tolerance"_a = nb::none(),
      "max_iterations"_a = nb::none(), "nan_on_failure"_a = false,
      nb::sig(
          signature("gmres", (system + ", restart: int = 30").c_str(), "tenfold.Tensor").c_str()),
      "`cg` for any invertible linear function, by GMRES that starts again every `restart` steps.");

  const ResultType pair(module, "LanczosResult", {"eigenvalue", "eigenvector"},
                        "The vector has length 1, and a real and positive overlap with the start.");
  module.def(
      "lanczos",
      [pair](nb::handle a, const Tensor& start, bool largest, std::int64_t basis_size,
             nb::handle tolerance, std::optional<std::int64_t> steps, bool nan) {
        const linalg::LinearOperator product = as_operator("lanczos", a);
        const linalg::LanczosOptions options = {largest, optional_real(tolerance), steps,
                                                basis_size, nan};
        const auto [value, vector] =
            without_gil([&] { return linalg::lanczos(product, start, options); });
        return pair(value, vector);
      },
      "a"_a.none(), "start"_a, nb::kw_only(), "largest"_a = false,
      "basis_size"_a = linalg::LanczosOptions().basis_size, "tolerance"_a = nb::none(),
      "max_iterations"_a = nb::none(), "nan_on_failure"_a = false,
      nb::sig(
          signature("lanczos",
                    "start: numpy.typing.ArrayLike, *, largest: bool = False, basis_size: int = 24",
                    "LanczosResult")
              .c_str()),
      "The least, or `largest`, eigenvalue of the Hermitian linear function `a`, and its vector,\n"
      "which must not be orthogonal to `start`. `a` is traced, and both are differentiated in all\n"
      "that it captures.");
}

}  // namespace tenfold::python
