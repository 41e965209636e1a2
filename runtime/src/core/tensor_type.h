#pragma once

#include <cstdint>
#include <string>

#include "tenfold/device.h"
#include "tenfold/dtype.h"
#include "tenfold/shape.h"

namespace tenfold {

/// All that is known of a value before it is computed.
struct TensorType {
  DType dtype = float64;
  Shape shape = {};
  Device device = {};

  int rank() const { return static_cast<int>(shape.size()); }
  bool operator==(const TensorType& other) const = default;
};

bool is_static(const Shape& shape);

/// The size of a dense array of a static type; throws ShapeError if it overflows.
std::int64_t byte_count(const TensorType& type);

/// As in "float64[2, n]".
std::string to_string(const TensorType& type);

}  // namespace tenfold
