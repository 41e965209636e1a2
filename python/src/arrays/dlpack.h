#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>

#include "python/src/arrays/dtypes.h"
#include "python/src/module.h"
#include "tenfold/device.h"
#include "tenfold/dtype.h"

namespace tenfold::python {

inline nb::dlpack::dtype to_dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  const auto with_code = [dtype](Code code) {
    return nb::dlpack::dtype{static_cast<std::uint8_t>(code),
                             static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
  };
  switch (kind(dtype)) {
    case DTypeKind::Bool: return with_code(Code::Bool);
    case DTypeKind::Integer: return with_code(is_unsigned(dtype) ? Code::UInt : Code::Int);
    case DTypeKind::Float: return with_code(dtype == bfloat16 ? Code::Bfloat : Code::Float);
    case DTypeKind::Complex: return with_code(Code::Complex);
    case DTypeKind::Registered: break;
  }
  throw nb::buffer_error("DLPack cannot describe a registered dtype");
}

/// Nothing if Tenfold lacks it.
inline std::optional<DType> from_dlpack_dtype(nb::dlpack::dtype foreign) {
  for (const DType dtype : all_dtypes) {
    if (to_dlpack_dtype(dtype) == foreign) return dtype;
  }
  return std::nullopt;
}

inline nb::dlpack::device to_dlpack_device(Device device) {
  if (device.kind == Device::Kind::Custom) {
    throw nb::buffer_error(("DLPack cannot describe memory of " + to_string(device) +
                            ", which a custom backend drives; copy it with .to(\"cpu\")")
                               .c_str());
  }
  return {device.is_cpu() ? nb::device::cpu::value : nb::device::cuda::value, device.index};
}

/// Pinned memory counts as the CPU's, and managed memory as its GPU's.
inline std::optional<Device> from_dlpack_device(int type, int index) {
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return cpu();
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value)
    return cuda(index);
  return std::nullopt;
}

/// The array API's number for CUDA's legacy default stream.
inline constexpr std::uintptr_t legacy_stream = 1;

}  // namespace tenfold::python
