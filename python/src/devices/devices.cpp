#include "python/src/devices/devices.h"

#include <nanobind/stl/string.h>

#include <cstdint>
#include <new>
#include <string>

#include "python/src/conversions.h"
#include "python/src/gil.h"

namespace tenfold::python {
namespace {

std::string name_of(const DeviceObject& self) { return to_string(self.device); }

const char* kind_of(const DeviceObject& self) {
  if (self.device.is_cpu()) return "cpu";
  return self.device.is_cuda() ? "cuda" : "custom";
}

/// Only the full name is equal, since equal objects must have one hash.
bool equals(const DeviceObject& self, nb::handle other) {
  if (nb::isinstance<nb::str>(other)) return other.equal(nb::cast(name_of(self)));
  return nb::isinstance<DeviceObject>(other) && self.device == nb::cast<DeviceObject>(other).device;
}

Device numbered_gpu(nb::handle index) {
  const auto number = static_cast<int>(clamped_integer(index, INT32_MIN, INT32_MAX));
  if (number == INT32_MIN || number == INT32_MAX) {
    throw DeviceError(std::string("cuda: ") + nb::str(index).c_str() +
                      " is not the number of a GPU; they count from 0 to 255");
  }
  return cuda(number);
}

nb::tuple list_devices() { return to_tuple(unlocked(devices)()); }

void wait_for(std::optional<Device> device) { device ? synchronize(*device) : synchronize(); }

void bind_device(nb::module_& module) {
  nb::class_<DeviceObject>(module, "Device", nb::is_final(),
                           "Where a tensor's elements live. It is only a name, and equals the\n"
                           "string 'cpu' or 'cuda:N', which may be given wherever a device is.")
      .def(
          "__init__", [](DeviceObject* self, Device device) { new (self) DeviceObject{device}; },
          "name"_a)
      .def_prop_ro("kind", kind_of,
                   "'cpu', 'cuda', or 'custom' for a backend that C++ code has registered.")
      .def_prop_ro(
          "index", [](const DeviceObject& self) { return static_cast<int>(self.device.index); },
          "The driver's number for a GPU, and 0 for the CPU.")
      .def("__eq__", equals, nb::arg().none())
      .def("__hash__", [](const DeviceObject& self) { return nb::hash(nb::cast(name_of(self))); })
      .def("__str__", name_of)
      .def("__repr__",
           [](const DeviceObject& self) { return "tenfold.Device('" + name_of(self) + "')"; })
      .def(
          "__reduce__",
          [](const DeviceObject& self) {
            return nb::make_tuple(nb::type<DeviceObject>(), nb::make_tuple(name_of(self)));
          },
          nb::sig("def __reduce__(self) -> tuple[typing.Any, ...]"));
  module.def("cpu", cpu, "The CPU.");
  module.def("cuda", numbered_gpu, "index"_a = 0,
             nb::sig("def cuda(index: int = 0) -> tenfold.Device"),
             "An NVIDIA GPU, numbered as the driver numbers them. It need not be present.");
}

void bind_device_info(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo", "What `device_info` reports.")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def_ro("architecture", &DeviceInfo::architecture,
              "The compute capability times ten, as in 90 for sm_90; 0 for the CPU.")
      .def_ro("processors", &DeviceInfo::processors,
              "Streaming multiprocessors, or the threads that work on the CPU may use.")
      .def("__repr__", [](const DeviceInfo& self) {
        return nb::str("DeviceInfo(name={!r}, memory_bytes={}, architecture={}, processors={})")
            .format(self.name, self.memory_bytes, self.architecture, self.processors);
      });
  module.def("device_info", unlocked(device_info), "device"_a, "What a device is.");
}

}  // namespace

template <>
Device from_python<Device>(nb::handle source) {
  if (source.is_none()) return cpu();
  if (nb::isinstance<DeviceObject>(source)) return nb::cast<DeviceObject>(source).device;
  if (std::string name; nb::try_cast(source, name, false)) return parse_device(name);
  throw DeviceError(
      "there is no device " + std::string(nb::repr(source).c_str()) +
      "; give a Device, or name 'cpu', 'cuda' or 'cuda:N'. To change a dtype, use astype");
}

nb::object to_python(Device device) { return nb::cast(DeviceObject{device}); }

void bind_devices(nb::module_& module) {
  bind_device(module);
  bind_device_info(module);
  bind_streams(module);
  module.def("devices", list_devices, nb::sig("def devices() -> tuple[tenfold.Device, ...]"),
             "The CPU, and then each GPU that can be used. A missing driver is no error here.");
  module.def("synchronize", unlocked(wait_for), "device"_a = nb::none(),
             "Waits for the work that Tenfold has queued on a GPU, or on all of them. An error\n"
             "that a kernel has found, such as an index out of range, is raised here.");
  module.def("tf32_allowed", tf32_allowed,
             "Whether float32 and complex64 contractions on a GPU may round their operands to\n"
             "TF32's ten bits. It is off at the start.");
  module.def("set_tf32_allowed", unlocked(set_tf32_allowed), "allowed"_a,
             "Allows or forbids TF32, for compiled functions too.");
}

}  // namespace tenfold::python
