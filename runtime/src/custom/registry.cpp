#include "runtime/src/custom/registry.h"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {
namespace custom {
namespace {

constexpr std::size_t most_devices = 256;
constexpr std::size_t longest_name = 64;

/// A Device may be kept anywhere, so its number is never given to another name.
struct Slot {
  std::string name;
  std::weak_ptr<const Driver> living = {};
  DriverRef registered = {};
};

/// No backend may be called or destroyed under the lock, since it may use the library.
struct Registry {
  Mutex mutex;
  std::vector<Slot> slots;
};

Registry& registry() {
  // Never destroyed, since tensors may be freed while the process exits.
  static auto* const instance = new Registry;
  return *instance;
}

Device device_at(std::size_t index) {
  return {Device::Kind::Custom, static_cast<std::uint8_t>(index)};
}

DriverRef find_driver(Device device) {
  auto& [mutex, slots] = registry();
  const std::scoped_lock lock(mutex);
  return is_custom(device) && device.index < slots.size() ? slots[device.index].living.lock()
                                                          : nullptr;
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_name_character(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.' || c == ':';
}

void check_name(const std::string& name) {
  if (name.empty() || name.size() > longest_name || !is_letter(name[0]) ||
      !std::ranges::all_of(name, is_name_character)) {
    fail<ArgumentError>(
        "register_backend: the name {} must be a letter and then at most {} letters, digits, '_', "
        "'-', '.' and ':', such as \"board:0\"",
        to_string(Attribute(name.substr(0, 2 * longest_name))), longest_name - 1);
  }
  const std::string_view family = std::string_view(name).substr(0, name.find(':'));
  if (family == "cpu" || family == "cuda") {
    fail<ArgumentError>("register_backend: the name \"{}\" is reserved; choose another", name);
  }
}

}  // namespace

DriverRef driver_of(Device device) {
  if (DriverRef driver = find_driver(device)) return driver;
  fail<DeviceError>("{}: this device has no backend now; give it one with register_backend",
                    device);
}

std::string name_of(Device device) {
  auto& [mutex, slots] = registry();
  const std::scoped_lock lock(mutex);
  return device.index < slots.size() ? slots[device.index].name
                                     : fmt::format("<custom device {}>", device.index);
}

std::optional<Device> find(std::string_view name) {
  auto& [mutex, slots] = registry();
  const std::scoped_lock lock(mutex);
  const auto slot = std::ranges::find(slots, name, &Slot::name);
  if (slot == slots.end() || slot->living.expired()) return std::nullopt;
  return device_at(slot - slots.begin());
}

std::vector<Device> registered_devices() {
  auto& [mutex, slots] = registry();
  const std::scoped_lock lock(mutex);
  std::vector<Device> found;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].registered != nullptr) found.push_back(device_at(i));
  }
  return found;
}

DeviceInfo info_of(Device device) {
  DeviceInfo info = driver_of(device)->backend->info();
  if (info.name.empty()) info.name = name_of(device);
  return info;
}

void synchronize(Device device) { driver_of(device)->backend->synchronize(); }

void synchronize_all() {
  std::vector<DriverRef> drivers;
  {
    auto& [mutex, slots] = registry();
    const std::scoped_lock lock(mutex);
    drivers.reserve(slots.size());
    for (const Slot& slot : slots) drivers.push_back(slot.living.lock());
  }
  for (const DriverRef& driver : drivers) {
    if (driver != nullptr) driver->backend->synchronize();
  }
}

void refuse(std::string_view op, Device device, std::string_view advice) {
  if (!is_custom(device)) return;
  fail<UnsupportedError>("{}: this does not work on {}, which a custom backend drives; {}", op,
                         device, advice);
}

}  // namespace custom

Backend::~Backend() = default;
bool Backend::run_extension(const BackendContext& /*context*/) { return false; }
void Backend::synchronize() {}
DeviceInfo Backend::info() const { return {}; }

Device register_backend(const std::string& name, std::shared_ptr<Backend> backend,
                        const BackendOptions& options) {
  custom::check_name(name);
  if (backend == nullptr) fail<ArgumentError>("register_backend: the backend of {} is null", name);
  const auto driver = std::make_shared<const custom::Driver>(std::move(backend), options);
  auto& [mutex, slots] = custom::registry();
  const std::scoped_lock lock(mutex);
  auto slot = std::ranges::find(slots, name, &custom::Slot::name);
  if (slot == slots.end()) {
    if (slots.size() == custom::most_devices) {
      fail<ArgumentError>("register_backend: {} names are taken, which is the most; reuse one",
                          slots.size());
    }
    slot = slots.insert(slot, {name});
  } else if (!slot->living.expired()) {
    fail<ArgumentError>(
        "register_backend: {} has a backend already; choose another name, or unregister that one "
        "and drop its tensors",
        name);
  }
  slot->living = slot->registered = driver;
  return custom::device_at(slot - slots.begin());
}

void unregister_backend(Device device) {
  custom::DriverRef dropped;
  if (is_custom(device)) {
    auto& [mutex, slots] = custom::registry();
    const std::scoped_lock lock(mutex);
    if (device.index < slots.size()) dropped = std::move(slots[device.index].registered);
  }
  if (dropped == nullptr) {
    fail<ArgumentError>("unregister_backend: no backend is registered for {}", device);
  }
}

}  // namespace tenfold
