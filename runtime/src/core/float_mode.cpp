#include "runtime/src/core/float_mode.h"

#include <array>
#include <cfenv>

namespace tenfold {
namespace {

#if defined(__x86_64__)

// The low word is MXCSR. Above it are the control word and the flags of the x87 unit, which long
// double and libm use.
constexpr std::uint64_t default_mode = (std::uint64_t{0x037f} << 32) | 0x1f80;
constexpr std::uint64_t mode_bits = (std::uint64_t{0x0f3f} << 32) | 0xffc0;
constexpr std::uint16_t x87_flags = 0x00ff;

std::uint64_t read_mode() {
  std::uint32_t vector_mode = 0;
  std::uint16_t x87_mode = 0;
  std::uint16_t x87_status = 0;
  asm volatile("stmxcsr %0\n\tfnstcw %1\n\tfnstsw %2"
               : "=m"(vector_mode), "=m"(x87_mode), "=a"(x87_status)
               :
               : "memory");
  const std::uint64_t raised = x87_status & x87_flags;
  return (raised << 48) | (std::uint64_t{x87_mode} << 32) | vector_mode;
}

void write_mode(std::uint64_t mode, std::uint64_t present) {
  const auto vector_mode = static_cast<std::uint32_t>(mode);
  asm volatile("ldmxcsr %0" : : "m"(vector_mode) : "memory");
  if (mode >> 32 == present >> 32) return;
  const auto x87_mode = static_cast<std::uint16_t>(mode >> 32);
  const auto raised = static_cast<std::uint16_t>(mode >> 48);
  if (raised == 0) {
    // A flag raised while it was masked would trap as soon as the host's mode unmasked it.
    asm volatile("fnclex\n\tfldcw %0" : : "m"(x87_mode) : "memory");
    return;
  }
  // No instruction sets the flags alone. Of these words, 0 is the control word and 2 the status.
  std::array<std::uint16_t, 14> environment = {};
  asm volatile("fnstenv %0" : "=m"(environment));
  environment[0] = x87_mode;
  environment[2] = static_cast<std::uint16_t>((environment[2] & ~x87_flags) | raised);
  asm volatile("fldenv %0" : : "m"(environment) : "memory");
}

#elif defined(__aarch64__)

// The low word is the control register, and the high one the status register.
constexpr std::uint64_t default_mode = 0;
constexpr std::uint64_t mode_bits = 0xffffffff;

std::uint64_t read_mode() {
  std::uint64_t control = 0;
  std::uint64_t status = 0;
  asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
  return (status << 32) | control;
}

void write_mode(std::uint64_t mode, std::uint64_t /*present*/) {
  asm volatile("msr fpcr, %0\n\tmsr fpsr, %1"
               :
               : "r"(mode & mode_bits), "r"(mode >> 32)
               : "memory");
}

#else

constexpr std::uint64_t default_mode = FE_TONEAREST;
constexpr std::uint64_t mode_bits = ~std::uint64_t{0};

std::uint64_t read_mode() { return static_cast<std::uint64_t>(std::fegetround()); }
void write_mode(std::uint64_t mode, std::uint64_t /*present*/) {
  std::fesetround(static_cast<int>(mode));
}

#endif

}  // namespace

DefaultFloatMode::DefaultFloatMode()
    : saved_(read_mode()), changed_(((saved_ ^ default_mode) & mode_bits) != 0) {
  if (changed_) write_mode(default_mode, saved_);
}

// The status flags go back too: kernels compute lanes that they then discard.
DefaultFloatMode::~DefaultFloatMode() {
  if (const std::uint64_t present = read_mode(); present != saved_) write_mode(saved_, present);
}

}  // namespace tenfold
