#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/device.h"

// All that tensors and ops need of a device that a user's Backend drives. Functions that use the
// backend throw DeviceError if it has gone.

namespace tenfold {

struct DeviceInfo;

constexpr bool is_custom(Device device) { return device.kind == Device::Kind::Custom; }

namespace custom {

/// The name outlasts the backend.
std::string name_of(Device device);
/// Nothing, unless a backend of this name is alive.
std::optional<Device> find(std::string_view name);
std::vector<Device> registered_devices();

DeviceInfo info_of(Device device);
void synchronize(Device device);
void synchronize_all();

/// Uninitialised memory, which is null for no bytes. It keeps the backend alive.
std::shared_ptr<const void> allocate(Device device, std::size_t bytes);
/// An owner for borrowed memory that keeps the backend alive too, and waits for its work before it
/// lets go.
std::shared_ptr<const void> hold(Device device, std::shared_ptr<const void> owner);

/// The other end of these two is contiguous memory of the CPU. They need no kernel of the backend.
void download(Device device, const ArrayRef& source, std::byte* host);
void upload(Device device, const std::byte* host, std::byte* destination, std::size_t bytes);

/// As `cpu_kernels::run` and `cpu_kernels::copy`, but what they write is contiguous and overlaps
/// nothing.
void run(Device device, Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
         const ArrayRef& result);
void copy(Device device, const ArrayRef& source, const ArrayRef& destination);

/// Throws UnsupportedError if the device is a custom one, saying that `op` does not serve it.
void refuse(std::string_view op, Device device, std::string_view advice);

}  // namespace custom
}  // namespace tenfold
