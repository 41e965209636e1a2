#include "tenfold/device.h"

#include <charconv>
#include <limits>
#include <ostream>

#include "runtime/src/core/fail.h"
#include "runtime/src/custom/custom.h"

namespace tenfold {

Device cuda(int index) {
  if (index < 0 || index > std::numeric_limits<std::uint8_t>::max()) {
    fail<DeviceError>("cuda: {} is not the number of a GPU; they count from 0 to 255", index);
  }
  return {Device::Kind::Cuda, static_cast<std::uint8_t>(index)};
}

std::string to_string(Device device) {
  if (is_custom(device)) return custom::name_of(device);
  return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index);
}

std::ostream& operator<<(std::ostream& stream, Device device) {
  return stream << to_string(device);
}

Device parse_device(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    const char* const end = name.data() + name.size();
    int index = 0;
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
    if (error == std::errc() && stop == end) return cuda(index);
  }
  if (const std::optional<Device> device = custom::find(name)) return *device;
  fail<DeviceError>(
      R"(there is no device "{}"; name "cpu", "cuda", "cuda:N" or a registered backend)", name);
}

}  // namespace tenfold
