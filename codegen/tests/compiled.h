#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "tenfold/composites.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/jit.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::tests {

using Tensors = std::vector<Tensor>;
using Program = std::function<Tensors(const Tensors&)>;

/// Whole numbers in [-4, 4], whose sums are exact in any order.
inline Tensor small_numbers(const Shape& shape, DType dtype = float64, unsigned seed = 0) {
  std::minstd_rand random(seed + 1);
  std::vector<double> values(element_count(shape).value());
  for (double& value : values) value = static_cast<double>(random() % 9) - 4;
  const Tensor real_part = tensor(values, shape);
  return astype(is_complex(dtype) ? complex(real_part, flip(real_part)) : real_part, dtype);
}

/// NaNs count as equal whatever their bits.
inline bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (is_complex(a.dtype())) return same_bits(real(a), real(b)) && same_bits(imag(a), imag(b));
  if (!all(isnan(a) == isnan(b)).item<bool>()) return false;
  const Tensor left = copy(where(isnan(a), false, a));
  const Tensor right = copy(where(isnan(b), false, b));
  return a.size() == 0 ||
         std::memcmp(left.data(), right.data(), a.size() * itemsize(a.dtype())) == 0;
}

inline void expect_same_as_eager(const Program& program, const Tensors& arguments) {
  const Tensors eager = program(arguments);
  const Tensors compiled = jit(program)(arguments);
  ASSERT_EQ(compiled.size(), eager.size());
  for (std::size_t i = 0; i < eager.size(); ++i) {
    EXPECT_TRUE(same_bits(compiled[i], eager[i]))
        << "result " << i << " for " << arguments[0].shape() << "\n"
        << compiled[i] << "\n"
        << eager[i];
  }
}

}  // namespace tenfold::tests
