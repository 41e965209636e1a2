#include "tenfold/operators.h"

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "tenfold/contraction.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"
#include "tenfold/tape.h"

namespace tenfold::python {
namespace {

using detail::Operator;

struct Spelling {
  const char* name;
  Operator op;
};

constexpr Spelling arithmetic[] = {
    {"add", Operator::Add},
    {"sub", Operator::Subtract},
    {"mul", Operator::Multiply},
    {"truediv", Operator::Divide},
    {"floordiv", Operator::FloorDivide},
    {"mod", Operator::Remainder},
    {"pow", Operator::Pow},
    {"lshift", Operator::LeftShift},
    {"rshift", Operator::RightShift},
    {"and", Operator::And},
    {"or", Operator::Or},
    {"xor", Operator::Xor},
};

constexpr Spelling comparisons[] = {
    {"eq", Operator::Equal},     {"ne", Operator::NotEqual}, {"lt", Operator::Less},
    {"le", Operator::LessEqual}, {"gt", Operator::Greater},  {"ge", Operator::GreaterEqual},
};

/// For anything else Python gets NotImplemented, so that the other operand has its turn.
bool is_operand(nb::handle other) {
  return TensorObject::of(other) != nullptr || PyFloat_Check(other.ptr()) ||
         PyLong_Check(other.ptr()) || PyComplex_Check(other.ptr()) || is_list_or_tuple(other) ||
         nb::hasattr(other, "__array__") || nb::hasattr(other, "__dlpack__");
}

Tensor apply(Operator op, const Tensor& x, nb::handle other, bool reflected) {
  const HeldOperand held(other);
  const Operand value = held.operand(is_inexact(x.dtype()) || op == Operator::Divide);
  const Unlocked others_run(Work(x, value).is_large());
  return reflected ? detail::apply_operator(op, value, x) : detail::apply_operator(op, x, value);
}

void apply_in_place(Operator op, TensorObject& self, nb::handle other) {
  const HeldOperand held(other);
  const Operand value = held.operand(is_inexact(self.value().dtype()));
  self.update([&](Tensor& x) { detail::update_by_operator(op, x, value); });
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  const Unlocked others_run(Work(a, b).is_large());
  return matmul(a, b);
}

void multiply_matrices_in_place(TensorObject& self, nb::handle other) {
  const auto right = from_python<Tensor>(other);
  self.update([&](Tensor& x) {
    const Tensor product = matmul(x, right);
    const auto is_same = [](Dim a, Dim b) { return detail::decide_equal("@=", a, b); };
    if (!std::ranges::equal(product.shape(), x.shape(), is_same)) {
      throw ShapeError("@=: the product has shape " + to_string(product.shape()) + ", not " +
                       to_string(x.shape()) + "; write x = x @ y");
    }
    if (kind(product.dtype()) > kind(x.dtype())) {
      throw DTypeError("@=: " + std::string(name(x.dtype())) + " cannot hold a product of dtype " +
                       std::string(name(product.dtype())) + "; write x = x @ y");
    }
    detail::replace_value(x, astype(reshape(product, x.shape()), x.dtype()));
  });
}

/// Binds `__name__(self, other)` as `method`, which is called only if `other` is an operand.
template <class Method>
void bind_operator(nb::class_<TensorObject>& tensor, const std::string& name, Method method) {
  const std::string dunder = "__" + name + "__";
  const std::string signature =
      "def " + dunder + "(self, other: numpy.typing.ArrayLike, /) -> tenfold.Tensor";
  tensor.def(
      dunder.c_str(),
      [method](nb::handle self, nb::handle other) -> nb::object {
        TensorObject* const object = TensorObject::of(self);
        if (object == nullptr || !is_operand(other)) return nb::borrow(Py_NotImplemented);
        if constexpr (std::is_void_v<decltype(method(*object, other))>) {
          // A traced number is immutable as the number is, so Python must fall back to `x = x + v`.
          if (object->value().is_weak()) return nb::borrow(Py_NotImplemented);
          method(*object, other);
          return nb::borrow(self);
        } else {
          return to_python(method(*object, other));
        }
      },
      nb::is_operator(), nb::sig(signature.c_str()));
}

auto binary(Operator op, bool reflected) {
  return [=](const TensorObject& self, nb::handle other) {
    return apply(op, Tensor(self.value()), other, reflected);
  };
}

auto matrix_product(bool reflected) {
  return [=](const TensorObject& self, nb::handle other) {
    Tensor left = self.value();
    auto right = from_python<Tensor>(other);
    if (reflected) std::swap(left, right);
    return multiply_matrices(left, right);
  };
}

bool contains(const Tensor& x, nb::handle value) {
  return is_operand(value) && any(apply(Operator::Equal, x, value, false)).item<bool>();
}

}  // namespace

void bind_operators(nb::class_<TensorObject>& tensor) {
  for (const Spelling& spelling : arithmetic) {
    const std::string name = spelling.name;
    bind_operator(tensor, name, binary(spelling.op, false));
    bind_operator(tensor, "r" + name, binary(spelling.op, true));
    bind_operator(tensor, "i" + name, [op = spelling.op](TensorObject& self, nb::handle other) {
      apply_in_place(op, self, other);
    });
  }
  for (const auto& [name, op] : comparisons) bind_operator(tensor, name, binary(op, false));
  bind_operator(tensor, "matmul", matrix_product(false));
  bind_operator(tensor, "rmatmul", matrix_product(true));
  bind_operator(tensor, "imatmul", multiply_matrices_in_place);

  using Unary = Tensor (*)(const Tensor&);
  const auto unary = [&](const char* name, Unary op) { tensor.def(name, unlocked_if_large(op)); };
  unary("__pos__", tenfold::operator+);
  unary("__neg__", tenfold::operator-);
  unary("__invert__", tenfold::operator~);
  unary("__abs__", [](const Tensor& x) { return detail::as_weak_as(abs(x), x); });
  tensor.def("__contains__", contains, nb::arg().none());

  tensor.attr("__hash__") = nb::none();
  // With this, NumPy's operators leave `array + tensor` to the tensor, which may be traced.
  tensor.attr("__array_priority__") = 100.0;
}

}  // namespace tenfold::python
