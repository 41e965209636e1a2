#include "verify/standin/cufft/fourier_sum.h"

#include <bit>
#include <cstddef>
#include <numbers>

namespace standin {
namespace {

constexpr std::size_t longest_plain_sum = 64;

Wide root(std::size_t power, std::size_t order, int sign) {
  return std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * (power % order) / order);
}

/// Bluestein's way: as jk = (j² + k² - (k - j)²) / 2, the sum is a convolution, of any length.
// NOLINTNEXTLINE(misc-no-recursion)
std::vector<Wide> by_convolution(const std::vector<Wide>& x, int sign) {
  const std::size_t n = x.size();
  const std::size_t padded = std::bit_ceil(2 * n);
  std::vector<Wide> chirp(n), signal(padded), filter(padded);
  for (std::size_t j = 0; j < n; ++j) {
    chirp[j] = root(j * j, 2 * n, sign);
    signal[j] = x[j] * chirp[j];
    filter[j] = filter[(padded - j) % padded] = std::conj(chirp[j]);
  }
  signal = fourier_sum(signal, -1);
  filter = fourier_sum(filter, -1);
  for (std::size_t k = 0; k < padded; ++k) signal[k] *= filter[k];
  signal = fourier_sum(signal, 1);
  for (std::size_t k = 0; k < n; ++k) chirp[k] *= signal[k] / static_cast<long double>(padded);
  return chirp;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
std::vector<Wide> fourier_sum(const std::vector<Wide>& x, int sign) {
  const std::size_t n = x.size();
  if (n <= 1) return x;
  std::size_t parts = n < longest_plain_sum ? n : longest_plain_sum;
  while (n % parts != 0) --parts;
  if (parts == 1) return by_convolution(x, sign);
  std::vector<Wide> roots(n), sum(n), part(n / parts);
  for (std::size_t k = 0; k < n; ++k) roots[k] = root(k, n, sign);
  for (std::size_t first = 0; first < parts; ++first) {
    for (std::size_t j = 0; j < part.size(); ++j) part[j] = x[first + (j * parts)];
    const std::vector<Wide> spectrum = fourier_sum(part, sign);
    for (std::size_t k = 0; k < n; ++k) sum[k] += spectrum[k % part.size()] * roots[first * k % n];
  }
  return sum;
}

}  // namespace standin
