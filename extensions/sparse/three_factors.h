#pragma once

#include <array>
#include <complex>

#include "tenfold/creation.h"
#include "tenfold/extension.h"
#include "tenfold/indexing.h"

// What the two products of ops.h share.

namespace tenfold::sparse {

/// The attribute "result".
int result_factor(const ExtensionContext& context);

/// Where a factor other than the result is among the operands.
inline int operand_of(int factor, int result) { return factor - int{factor > result}; }

/// Checks the operands against `shapes`, which leave out the batch, and gives the result's type.
TensorSpec result_among(const ShapeContext& context, const std::array<Shape, 3>& shapes);

/// Adds the rules to an op's shape rule and kernels.
Extension with_rules(ExtensionDefinition definition);

/// The memory of the factors in a CPU kernel. An operand that repeats along the batch is not
/// copied.
template <class T>
class Factors {
 public:
  explicit Factors(const CpuKernelContext& context) : result_(result_factor(context)) {
    const ArrayView<T> result = context.result<T>(0);
    batch_ = result.size(0);
    data_[result_] = result.data();
    steps_[result_] = result.size() / std::max<std::int64_t>(batch_, 1);
    std::fill_n(result.data(), result.size(), T{});
    for (int factor = 0; factor < 3 && batch_ > 0; ++factor) {
      if (factor == result_) continue;
      const int position = operand_of(factor, result_);
      const ArrayView<const T> x = context.operand<T>(position);
      const bool repeats = x.strides()[0] == 0;
      data_[factor] = const_cast<T*>(x.data());
      if (!x.is_contiguous()) {
        const Tensor whole = context.operand_tensor(position);
        held_[factor] = contiguous(repeats ? whole[0] : whole);
        data_[factor] = const_cast<T*>(held_[factor].template span<T>().data());
      }
      steps_[factor] = repeats ? 0 : x.size() / batch_;
    }
  }

  int result() const { return result_; }
  std::int64_t batch() const { return batch_; }
  /// Only the result's, which starts as zeros, may be written.
  std::array<T*, 3> item(std::int64_t number) const {
    return {data_[0] + number * steps_[0], data_[1] + number * steps_[1],
            data_[2] + number * steps_[2]};
  }

 private:
  int result_;
  std::int64_t batch_;
  Tensor held_[3];
  T* data_[3] = {};
  std::int64_t steps_[3] = {};
};

template <class T>
T times(T a, T b) {
  return a * b;
}

/// As in BLAS, with no recovery of infinities.
template <class T>
std::complex<T> times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Calls `body(T{})` for one of the dtypes that `result_among` allows.
template <class Body>
void with_element(DType dtype, const Body& body) {
  if (dtype == float32) return body(float{});
  if (dtype == float64) return body(double{});
  if (dtype == complex64) return body(std::complex<float>{});
  body(std::complex<double>{});
}

}  // namespace tenfold::sparse
