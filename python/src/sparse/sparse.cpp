#include "tenfold/sparse.h"

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/submodules.h"

namespace tenfold::python {
namespace {

using sparse::Format;
using sparse::Matrix;

/// A transform may put anything in the place of a leaf, such as the axis that vmap maps.
struct MatrixObject {
  Format format;
  nb::tuple leaves;

  MatrixObject(Format own_format, nb::tuple own_leaves)
      : format(own_format), leaves(std::move(own_leaves)) {}
  MatrixObject(const Matrix& a)
      : MatrixObject(a.format, nb::make_tuple(a.values, a.rows, a.columns, a.frame)) {}

  Tensor leaf(int position) const { return from_python<Tensor>(leaves[position]); }
  Matrix matrix() const { return {format, leaf(0), leaf(1), leaf(2), leaf(3)}; }
};

template <class Result>
auto of_matrix(Result (*function)(const Matrix&)) {
  using Given = std::conditional_t<std::is_same_v<Result, Matrix>, MatrixObject, Result>;
  return [function](const MatrixObject& a) -> Given { return unlocked(function)(a.matrix()); };
}

nb::object multiply(nb::handle left, nb::handle right) {
  const auto sparse_in = [](nb::handle operand) -> std::optional<Matrix> {
    if (!nb::isinstance<MatrixObject>(operand)) return std::nullopt;
    return nb::cast<const MatrixObject&>(operand).matrix();
  };
  const auto product = [](const auto& a, const auto& b) {
    const Unlocked others_run;
    return sparse::matmul(a, b);
  };
  const std::optional<Matrix> a = sparse_in(left), b = sparse_in(right);
  if (a && b) return nb::cast(MatrixObject(product(*a, *b)));
  if (a) return to_python(product(*a, from_python<Tensor>(right)));
  if (b) return to_python(product(from_python<Tensor>(left), *b));
  throw DTypeError("sparse.matmul: neither operand is a sparse matrix");
}

const char* name_of(const MatrixObject& a) { return a.format == Format::Coo ? "coo" : "csr"; }

void bind_matrix(nb::module_& package, nb::module_& module) {
  const auto leaf = [](int position) {
    return [position](const MatrixObject& a) { return a.leaf(position); };
  };
  nb::class_<MatrixObject> type(
      module, "Matrix", nb::is_final(),
      "A sparse matrix, which `coo` or `csr` makes. It is a tree of tensors.");
  type.def_prop_ro("format", name_of, "'coo' or 'csr'.")
      .def_prop_ro("values", leaf(0))
      .def_prop_ro("rows", leaf(1),
                   "In COO, the row of each value. In CSR, the first value of each row, and then "
                   "their number.")
      .def_prop_ro("columns", leaf(2))
      .def_prop_ro("shape", [](const MatrixObject& a) { return a.matrix().shape(); })
      .def_prop_ro("dtype", [](const MatrixObject& a) { return a.leaf(0).dtype(); })
      .def_prop_ro("T", of_matrix(sparse::matrix_transpose), "The transpose, in COO.")
      .def("__matmul__", multiply, nb::sig("def __matmul__(self, other: Any, /) -> Any"))
      .def(
          "__rmatmul__", [](nb::handle self, nb::handle other) { return multiply(other, self); },
          nb::sig("def __rmatmul__(self, other: numpy.typing.ArrayLike, /) -> tenfold.Tensor"))
      .def("__repr__", [](const MatrixObject& a) {
        return nb::str("sparse.Matrix({}, shape={}, values={!r})")
            .format(name_of(a), a.matrix().shape(), a.leaves[0]);
      });
  // NumPy then leaves `array @ matrix` to this class.
  type.attr("__array_ufunc__") = nb::none();
  package.attr("register_pytree_node")(type, nb::cpp_function([](const MatrixObject& a) {
                                         return nb::make_tuple(a.leaves, a.format == Format::Coo);
                                       }),
                                       nb::cpp_function([](bool is_coo, nb::tuple leaves) {
                                         return MatrixObject(is_coo ? Format::Coo : Format::Csr,
                                                             std::move(leaves));
                                       }));
}

auto making(Matrix (*make)(const Tensor&, const Tensor&, const Tensor&, const Shape&)) {
  return
      [make](const Tensor& values, const Tensor& first, const Tensor& second, const Shape& shape) {
        return MatrixObject(unlocked(make)(values, first, second, shape));
      };
}

}  // namespace

void bind_sparse(nb::module_& package) {
  nb::module_ module = package.def_submodule(
      "sparse", "Sparse matrices. Entries may be in any order, and those at one place add up.");
  bind_matrix(package, module);
  module.def("coo", making(sparse::coo), "values"_a, "rows"_a, "columns"_a, "shape"_a,
             "A matrix with a row and a column for each value.");
  module.def("csr", making(sparse::csr), "values"_a, "columns"_a, "row_starts"_a, "shape"_a,
             "A matrix whose row i has the values from `row_starts[i]` up to `row_starts[i + 1]`.");
  module.def(
      "with_values",
      [](const MatrixObject& a, const Tensor& values) {
        return MatrixObject(unlocked(sparse::with_values)(a.matrix(), values));
      },
      "a"_a, "values"_a, "The same places with other values.");
  module.def("to_dense", of_matrix(sparse::to_dense), "a"_a, "The matrix as a tensor.");
  module.def("to_coo", of_matrix(sparse::to_coo), "a"_a, "The same entries in COO.");
  module.def("to_csr", of_matrix(sparse::to_csr), "a"_a, "The same entries in CSR.");
  module.def("matrix_transpose", of_matrix(sparse::matrix_transpose), "a"_a,
             "The transpose, in COO.");
  module.def("matmul", multiply, "x1"_a, "x2"_a, nb::sig("def matmul(x1: Any, x2: Any) -> Any"),
             "x1 @ x2: a tensor if one of them is dense, and else a matrix in CSR.");
}

}  // namespace tenfold::python
