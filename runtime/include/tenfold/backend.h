#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "tenfold/device.h"
#include "tenfold/extension.h"
#include "tenfold/gpu.h"

// Devices that users add. The manual's page on backends lists the primitives and their attributes.

namespace tenfold {

/// One op for a backend to run. Its arrays lie in the backend's memory, and there is no workspace
/// unless an extension op has asked for one.
class BackendContext : public BufferContext {
 public:
  BackendContext(const detail::ExtensionUse& use, const detail::ExtensionBuffers& buffers)
      : BufferContext(use, buffers) {}

  /// That of the primitive, as in "add", or of the extension op.
  const std::string& name() const { return op().name(); }
};

/// The memory and the kernels of one device. Several threads may call it at once, and any thread
/// may destroy it. It may queue its work, if the work takes effect in the order of the calls, those
/// to `free` included. What it throws reaches the caller of the op, and no tensor changes.
///
/// Later releases add functions only with defaults, and may add primitives.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend();

  /// The address of at least one byte, as a multiple of 64, or null if there is no room. Tenfold
  /// adds offsets to it and compares it, but never reads through it, so it may be made up.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* address, std::size_t bytes) noexcept = 0;

  /// These copy at least one byte, to or from any part of an allocation, and have finished with
  /// `host` when they return.
  virtual void upload(const void* host, void* address, std::size_t bytes) = 0;
  virtual void download(const void* address, void* host, std::size_t bytes) = 0;

  /// Computes result 0, which is never empty, and gives true. For a primitive, dtype or attribute
  /// that it does not know, it gives false. The operands of an elementwise primitive all have the
  /// result's shape. It runs as an extension op's kernel does, so it may call other ops.
  virtual bool run_primitive(const BackendContext& context) = 0;
  /// The same for the results of an extension op.
  virtual bool run_extension(const BackendContext& context);

  /// Waits for the work that it has queued.
  virtual void synchronize();
  /// What `device_info` reports. An empty name stands for the device's.
  virtual DeviceInfo info() const;
};

struct BackendOptions {
  /// Whether what the backend lacks is run by downloading the operands, running the CPU's kernel
  /// and uploading the result. If not, it is an UnsupportedError.
  bool by_way_of_cpu = false;
};

/// Gives a device of kind Custom, which prints and parses as `name`: a letter, then at most 63
/// letters, digits, '_', '-', '.' and ':'. One name is always the same Device, and a process may
/// use 256. A name that is the CPU's, a GPU's or a living backend's is an ArgumentError.
Device register_backend(const std::string& name, std::shared_ptr<Backend> backend,
                        const BackendOptions& options = {});

/// Lets go of a backend. The device works until its last tensor has gone, and any use after that is
/// a DeviceError. A backend that is still registered at exit is not destroyed.
void unregister_backend(Device device);

}  // namespace tenfold
