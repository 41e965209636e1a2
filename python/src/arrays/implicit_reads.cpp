#include "python/src/arrays/implicit_reads.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/tape.h"

namespace tenfold::python {
namespace {

/// The op for which NumPy is converting something on this thread, or null.
thread_local const char* reading_op = nullptr;

class ReadingScope {
 public:
  explicit ReadingScope(const char* op) : outer_(std::exchange(reading_op, op)) {}
  ~ReadingScope() { reading_op = outer_; }
  ReadingScope(const ReadingScope&) = delete;
  ReadingScope& operator=(const ReadingScope&) = delete;

 private:
  const char* outer_;
};

/// How many times NumPy has read, on this thread, a tensor that the tape was following.
thread_local std::uint64_t followed_reads = 0;

bool is_followed(const Tensor& x) { return x.requires_grad() && is_grad_enabled(); }

[[noreturn]] void refuse(std::string_view reader) {
  throw ArgumentError(std::string(reader) +
                      " would read a tensor that is on the tape, and lose its gradient; pass it "
                      "to Tenfold's ops as an operand, or use its detach()");
}

/// Adds the likeliest fix to the library's own refusal, which depends on the transform.
void check_numpy_can_read(const Tensor& x) {
  try {
    x.data();
  } catch (const ArgumentError& refusal) {
    const std::string message = refusal.what();
    throw ArgumentError(
        "NumPy cannot read a traced tensor, so call Tenfold's function in place of NumPy's, such "
        "as tn.sin for np.sin" +
        message.substr(message.find(':')));
  }
}

/// For an array or a scalar of NumPy's.
bool has_inexact_dtype(nb::handle array) {
  const char code = *nb::str(array.attr("dtype").attr("kind")).c_str();
  return code == 'f' || code == 'c';
}

bool holds_floats(nb::handle result) {
  if (is_list_or_tuple(result)) {
    return std::ranges::any_of(nb::tuple(result), holds_floats);
  }
  if (nb::isinstance(result, numpy().attr("ndarray")) ||
      nb::isinstance(result, numpy().attr("generic"))) {
    return has_inexact_dtype(result);
  }
  return PyFloat_Check(result.ptr()) || PyComplex_Check(result.ptr());
}

}  // namespace

void check_no_gradient_is_lost(std::string_view reader, const Tensor& x) {
  if (is_followed(x)) refuse(reader);
}

nb::object read_with_numpy(const char* op, nb::handle source) {
  const ReadingScope scope(op);
  return numpy().attr("asarray")(source);
}

void check_export_to_numpy(const Tensor& x) {
  if (x.is_traced() && reading_op == nullptr) check_numpy_can_read(x);
  if (!is_followed(x)) return;
  if (reading_op != nullptr) refuse(reading_op);
  ++followed_reads;
}

nb::object check_numpy_result(const Tensor& x, nb::handle array, nb::handle context,
                              nb::handle return_scalar) {
  // NumPy asks only one of the operands, which are the second item of the context.
  const nb::tuple operands = context.is_none() ? nb::tuple() : nb::tuple(context[1]);
  if (has_inexact_dtype(array)) {
    check_no_gradient_is_lost("NumPy", x);
    for (const nb::handle operand : operands) {
      if (const TensorObject* const object = TensorObject::of(operand)) {
        check_no_gradient_is_lost("NumPy", object->value());
      }
    }
  }
  // A subclass, such as a masked array, still has its turn.
  const nb::object plain = numpy().attr("ndarray");
  for (const nb::handle operand : operands) {
    if (nb::isinstance(operand, plain) && !operand.type().is(plain)) {
      return operand.attr("__array_wrap__")(array, context, return_scalar);
    }
  }
  return from_python<bool>(return_scalar) ? nb::object(array[nb::tuple()]) : nb::borrow(array);
}

nb::object call_numpy_function(nb::handle self, nb::handle function, nb::handle types,
                               const nb::tuple& positional, const nb::dict& keywords) {
  const nb::object default_hook = numpy().attr("ndarray").attr("__array_function__");
  for (const nb::handle type : types) {
    if (!type.is(self.type()) && !type.attr("__array_function__").is(default_hook)) {
      return nb::borrow(Py_NotImplemented);
    }
  }
  const std::uint64_t reads_before = followed_reads;
  const nb::object plain = nb::getattr(function, "_implementation", function);
  nb::object result = checked(call_python(plain.ptr(), positional.ptr(), keywords.ptr()));
  if (followed_reads != reads_before && holds_floats(result)) {
    const std::string name = nb::str(function.attr("__name__")).c_str();
    // These take only the shape and dtype.
    if (name != "zeros_like" && name != "ones_like" && name != "empty_like") {
      refuse("NumPy's " + name);
    }
  }
  return result;
}

}  // namespace tenfold::python
