#pragma once

#include <cstddef>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TENFOLD_SANITIZES_ADDRESSES
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define TENFOLD_SANITIZES_ADDRESSES
#endif

#ifdef TENFOLD_SANITIZES_ADDRESSES
#include <sanitizer/asan_interface.h>
#endif

// AddressSanitizer cannot see by itself that memory is only padding, or waits in a cache.

namespace tenfold {

#ifdef TENFOLD_SANITIZES_ADDRESSES
inline constexpr bool sanitizes_addresses = true;
inline void poison(const void* first, std::size_t bytes) {
  ASAN_POISON_MEMORY_REGION(first, bytes);
}
inline void unpoison(const void* first, std::size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(first, bytes);
}
#else
inline constexpr bool sanitizes_addresses = false;
inline void poison(const void* /*first*/, std::size_t /*bytes*/) {}
inline void unpoison(const void* /*first*/, std::size_t /*bytes*/) {}
#endif

}  // namespace tenfold
