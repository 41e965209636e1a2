#pragma once

#include <stdexcept>

namespace tenfold {

/// The base of everything that the library throws. A message names the op, the offending values
/// and, where there is one, the fix.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes or axes do not fit the op, or a size overflows.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An op does not take this element type.
class DTypeError : public Error {
 public:
  using Error::Error;
};

/// An index is out of range or malformed.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// Any other bad argument, such as a malformed equation or a traced value that is read.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// The request is meaningful, but this build cannot serve it.
class UnsupportedError : public Error {
 public:
  using Error::Error;
};

/// An algorithm cannot produce a result for these values.
class NumericalError : public Error {
 public:
  using Error::Error;
};

/// An allocation failed.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A device is missing or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A fault in Tenfold itself.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace tenfold
