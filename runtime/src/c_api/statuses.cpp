#include "runtime/src/c_api/statuses.h"

#include <array>
#include <cstdio>
#include <new>

#include "tenfold/error.h"

namespace tenfold::c_api {
namespace {

/// It has no destructor, so it still serves while its thread ends.
constinit thread_local std::array<char, 1024> message = {};

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

int report(const std::exception& error) noexcept {
  std::snprintf(message.data(), message.size(), "%s", error.what());
  if (is<ShapeError>(error)) return TENFOLD_SHAPE_ERROR;
  if (is<DTypeError>(error)) return TENFOLD_DTYPE_ERROR;
  if (is<IndexError>(error)) return TENFOLD_INDEX_ERROR;
  if (is<ArgumentError>(error)) return TENFOLD_ARGUMENT_ERROR;
  if (is<UnsupportedError>(error)) return TENFOLD_UNSUPPORTED_ERROR;
  if (is<NumericalError>(error)) return TENFOLD_NUMERICAL_ERROR;
  if (is<MemoryError>(error) || is<std::bad_alloc>(error)) return TENFOLD_MEMORY_ERROR;
  if (is<DeviceError>(error)) return TENFOLD_DEVICE_ERROR;
  if (is<FileError>(error)) return TENFOLD_FILE_ERROR;
  return TENFOLD_INTERNAL_ERROR;
}

}  // namespace tenfold::c_api

const char* tenfold_error_message() { return tenfold::c_api::message.data(); }
