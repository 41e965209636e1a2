#pragma once

#include <cstdint>

namespace tenfold::fft {

/// The spectrum of n real numbers is Hermitian, so only its first n / 2 + 1 elements are stored.
enum class Kind : std::uint8_t { Complex, FromReal, ToReal };

}  // namespace tenfold::fft
