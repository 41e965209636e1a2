#pragma once

#include <memory>
#include <string_view>

#include "tenfold/tensor.h"

namespace tenfold {

/// `borrow`, with its errors in the name of `op`.
Tensor borrow_as(std::string_view op, const void* data, DType dtype, const Shape& shape,
                 const Strides& strides, Device device, std::shared_ptr<const void> owner = {});

/// The strides of dense memory, once `shape` is known to be one that memory can have.
Strides strides_for(std::string_view op, DType dtype, const Shape& shape, Order order);

}  // namespace tenfold
