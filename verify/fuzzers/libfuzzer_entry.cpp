// What libFuzzer calls. TENFOLD_FUZZ_TARGET names the target.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "verify/fuzzers/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("TENFOLD_FUZZ_TARGET");
  tenfold::fuzzing::try_input(target == nullptr ? "" : target,
                              {reinterpret_cast<const char*>(data), size});
  return 0;
}
