#pragma once

#include <complex>
#include <cstdint>

namespace tenfold {

/// The factors of c = alpha a b + beta c, which the dtype holds exactly. With a beta of 0, c is not
/// read.
struct ProductScales {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

/// What became of a contraction into a strided or scaled result.
enum class ScaledProduct : std::uint8_t {
  Written,
  /// Nothing is written, and the caller does best to compute the plain product in this way.
  BestInPieces,
  BestWhole,
};

}  // namespace tenfold
