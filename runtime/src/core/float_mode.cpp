#include "runtime/src/core/float_mode.h"

#include <cfenv>

namespace tenfold {
namespace {

#if defined(__x86_64__)

// The low word is MXCSR, and the high one the x87 control word, which long double and libm obey.
constexpr std::uint64_t default_mode = (std::uint64_t{0x037f} << 32) | 0x1f80;
constexpr std::uint64_t mode_bits = (std::uint64_t{0x0f3f} << 32) | 0xffc0;

std::uint64_t read_mode() {
  std::uint32_t vector_mode = 0;
  std::uint16_t x87_mode = 0;
  asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(vector_mode), "=m"(x87_mode));
  return (std::uint64_t{x87_mode} << 32) | vector_mode;
}

void write_mode(std::uint64_t mode) {
  const auto vector_mode = static_cast<std::uint32_t>(mode);
  const auto x87_mode = static_cast<std::uint16_t>(mode >> 32);
  // An x87 flag raised while it was masked would trap as soon as the host's mode unmasked it.
  asm volatile("ldmxcsr %0\n\tfnclex\n\tfldcw %1" : : "m"(vector_mode), "m"(x87_mode) : "memory");
}

#elif defined(__aarch64__)

constexpr std::uint64_t default_mode = 0;
constexpr std::uint64_t mode_bits = ~std::uint64_t{0};

std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

void write_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

#else

constexpr std::uint64_t default_mode = FE_TONEAREST;
constexpr std::uint64_t mode_bits = ~std::uint64_t{0};

std::uint64_t read_mode() { return static_cast<std::uint64_t>(std::fegetround()); }
void write_mode(std::uint64_t mode) { std::fesetround(static_cast<int>(mode)); }

#endif

}  // namespace

DefaultFloatMode::DefaultFloatMode()
    : saved_(read_mode()), changed_(((saved_ ^ default_mode) & mode_bits) != 0) {
  if (changed_) write_mode(default_mode);
}

DefaultFloatMode::~DefaultFloatMode() {
  if (changed_) write_mode(saved_);
}

}  // namespace tenfold
