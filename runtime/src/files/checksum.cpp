#include "runtime/src/files/checksum.h"

#include <fmt/core.h>

// So that the runtime needs no further shared library.
#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3's values are fixed from xxHash 0.8.0 on");

namespace tenfold {

Checksum checksum_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string to_string(const Checksum& checksum) {
  return fmt::format("{:016x}{:016x}", checksum.high, checksum.low);
}

}  // namespace tenfold
