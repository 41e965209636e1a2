#pragma once

#include <memory>

#include "tenfold/backend.h"

namespace tenfold::custom {

/// A registered backend. The registry and all its storage hold it.
struct Driver {
  std::shared_ptr<Backend> backend;
  BackendOptions options;
};

using DriverRef = std::shared_ptr<const Driver>;

/// Throws DeviceError if the device has no backend, or has none any more.
DriverRef driver_of(Device device);

}  // namespace tenfold::custom
