#include "runtime/src/core/registered_dtypes.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cctype>
#include <memory>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/memory/storage.h"

namespace tenfold {
namespace {

constexpr std::size_t first_number = 128;
constexpr std::size_t most_dtypes = 120;
constexpr std::size_t longest_name = 128;
constexpr std::size_t most_bytes = 1024;

struct Registration {
  std::string name;
  detail::DTypeFacts facts = {};
};

/// Filled from the front, with no lock, and never emptied.
constinit std::atomic<const Registration*> registrations[most_dtypes] = {};

void check_registration(std::string_view name, std::size_t bytes, std::size_t alignment) {
  const auto is_allowed = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '_' || c == '-' || c == '.';
  };
  if (name.empty() || name.size() > longest_name || !std::ranges::all_of(name, is_allowed)) {
    fail<ArgumentError>("register_dtype: a name has 1 to {} letters, digits, '_', '-' and '.'",
                        longest_name);
  }
  if (find_built_in_dtype(name)) {
    fail<ArgumentError>("register_dtype: {} is the name of a built-in dtype", name);
  }
  if (!std::has_single_bit(alignment) || alignment > Storage::alignment || bytes == 0 ||
      bytes > most_bytes || bytes % alignment != 0) {
    fail<ArgumentError>(
        "register_dtype: {} has size {} and alignment {}, but the alignment must be a power of two "
        "up to {}, and the size a multiple of it up to {}",
        name, bytes, alignment, Storage::alignment, most_bytes);
  }
}

const Registration* registration_of(DType dtype) {
  const std::size_t place = static_cast<std::size_t>(dtype) - first_number;
  return place < most_dtypes ? registrations[place].load() : nullptr;
}

}  // namespace

bool is_dtype(DType dtype) {
  return static_cast<std::size_t>(dtype) < std::size(detail::dtype_facts) ||
         registration_of(dtype) != nullptr;
}

std::optional<DType> find_built_in_dtype(std::string_view name) {
  for (const detail::DTypeFacts& facts : detail::dtype_facts) {
    if (facts.name == name) return facts.dtype;
  }
  return std::nullopt;
}

std::optional<DType> find_dtype(std::string_view name) {
  if (const std::optional<DType> built_in = find_built_in_dtype(name)) return built_in;
  for (const Registration* const held : registrations) {
    if (held != nullptr && held->name == name) return held->facts.dtype;
  }
  return std::nullopt;
}

DType register_dtype(std::string_view name, std::size_t bytes, std::size_t alignment) {
  check_registration(name, bytes, alignment);
  auto made = std::make_unique<Registration>(Registration{std::string(name)});
  for (std::size_t place = 0; place < most_dtypes; ++place) {
    const auto dtype = static_cast<DType>(first_number + place);
    made->facts = {dtype, made->name, bytes, DTypeKind::Registered, alignment};
    const Registration* held = nullptr;
    if (registrations[place].compare_exchange_strong(held, made.get())) {
      return made.release()->facts.dtype;
    }
    if (held->name != name) continue;
    if (held->facts.bytes == bytes && held->facts.alignment == alignment) return dtype;
    fail<ArgumentError>("register_dtype: {} is already registered, with size {} and alignment {}",
                        name, held->facts.bytes, held->facts.alignment);
  }
  fail<ArgumentError>("register_dtype: there is no room for {}; a process has at most {}", name,
                      most_dtypes);
}

const detail::DTypeFacts& detail::registered_facts(DType dtype) {
  const Registration* const held = registration_of(dtype);
  if (held == nullptr) fail<DTypeError>("{} is not the number of a dtype", static_cast<int>(dtype));
  return held->facts;
}

}  // namespace tenfold
