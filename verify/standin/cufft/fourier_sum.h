#pragma once

#include <complex>
#include <vector>

namespace standin {

using Wide = std::complex<long double>;

/// Σ x[j] exp(sign 2πi jk / n) for each k, in a time of about n log n.
std::vector<Wide> fourier_sum(const std::vector<Wide>& x, int sign);

}  // namespace standin
