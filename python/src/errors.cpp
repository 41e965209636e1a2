#include <array>
#include <exception>
#include <new>
#include <string>

#include "python/src/module.h"
#include "tenfold/error.h"

namespace tenfold::python {
namespace {

struct ErrorClass {
  const char* name;
  PyObject* const* builtin;
  bool (*matches)(const std::exception& error);
  const char* doc;
  PyObject* type = nullptr;
};

template <class... Kinds>
bool is_any(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

/// The first is the base of the others.
std::array error_classes = std::to_array<ErrorClass>({
    {"Error", &PyExc_Exception, is_any<Error>, "The base of every error that Tenfold raises."},
    {"ShapeError", &PyExc_ValueError, is_any<ShapeError>,
     "Shapes or axes do not fit the op, or a size overflows."},
    {"DTypeError", &PyExc_TypeError, is_any<DTypeError>, "An op does not take this type."},
    {"IndexError", &PyExc_IndexError, is_any<IndexError>, "An index is out of range or malformed."},
    {"ArgumentError", &PyExc_ValueError, is_any<ArgumentError>,
     "Any other bad argument, such as a malformed equation or a traced value that is read."},
    {"UnsupportedError", &PyExc_NotImplementedError, is_any<UnsupportedError>,
     "The request is meaningful, but this build cannot serve it."},
    {"NumericalError", &PyExc_ArithmeticError, is_any<NumericalError>,
     "An algorithm cannot produce a result for these values."},
    {"MemoryError", &PyExc_MemoryError, is_any<MemoryError, std::bad_alloc>,
     "An allocation failed."},
    {"DeviceError", &PyExc_RuntimeError, is_any<DeviceError>, "A device is missing or has failed."},
    {"FileError", &PyExc_OSError, is_any<FileError>, "A file cannot be read or written."},
    {"InternalError", &PyExc_RuntimeError, is_any<InternalError>, "A fault in Tenfold itself."},
});

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    for (auto kind = error_classes.rbegin(); kind != error_classes.rend(); ++kind) {
      if (kind->matches(error)) {
        // Unlike PyErr_SetString, this survives a message that quotes bytes which are not UTF-8.
        PyErr_Format(kind->type, "%s", error.what());
        return;
      }
    }
    throw;
  }
}

}  // namespace

void bind_errors(nb::module_& module) {
  const ErrorClass& base = error_classes.front();
  for (ErrorClass& kind : error_classes) {
    const nb::handle builtin = *kind.builtin;
    const nb::tuple bases =
        &kind == &base ? nb::make_tuple(builtin) : nb::make_tuple(nb::handle(base.type), builtin);
    const std::string name = std::string("tenfold.") + kind.name;
    kind.type = checked(PyErr_NewExceptionWithDoc(name.c_str(), kind.doc, bases.ptr(), nullptr))
                    .release()
                    .ptr();
    module.attr(kind.name) = nb::handle(kind.type);
  }
  nb::register_exception_translator(translate);
}

}  // namespace tenfold::python
