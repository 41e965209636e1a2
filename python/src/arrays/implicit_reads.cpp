#include "python/src/arrays/implicit_reads.h"

#include <string>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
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

}  // namespace

void check_no_gradient_is_lost(std::string_view reader, const Tensor& x) {
  if (x.requires_grad() && is_grad_enabled()) {
    throw ArgumentError(std::string(reader) +
                        " would read a tensor that is on the tape, and lose its gradient; pass it "
                        "to Tenfold's ops as an operand, or use its detach()");
  }
}

nb::object read_with_numpy(const char* op, nb::handle source) {
  const ReadingScope scope(op);
  return numpy().attr("asarray")(source);
}

void check_export_to_numpy(const Tensor& x) {
  if (reading_op != nullptr) check_no_gradient_is_lost(reading_op, x);
}

nb::object check_numpy_result(const Tensor& x, nb::handle array, nb::handle context,
                              nb::handle return_scalar) {
  // NumPy asks only one of the operands, which are the second item of the context.
  const nb::tuple operands = context.is_none() ? nb::tuple() : nb::tuple(context[1]);
  const char code = *nb::str(array.attr("dtype").attr("kind")).c_str();
  if (code == 'f' || code == 'c') {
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

}  // namespace tenfold::python
