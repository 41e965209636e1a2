#pragma once

// clang-format off
#include "extensions/fft/cpu/isa/ducc.h"
#include <ducc0/infra/useful_macros.h>
#include <ducc0/math/cmplx.h>
#include <ducc0/math/unity_roots.h>
// clang-format on

#include "extensions/fft/cpu/isa/packs.h"

namespace tenfold::fft::TENFOLD_ISA {
namespace {

/// exp(-2πi k / n) if forward, and else its conjugate.
template <class T>
class Roots {
 public:
  Roots(std::int64_t n, bool is_forward) : table_(n), n_(n), sign_(is_forward ? -1 : 1) {}

  Parts<T> operator()(std::int64_t k) const {
    const ducc0::Cmplx<double> root = table_[k < n_ ? k : k % n_];
    return {static_cast<T>(root.r), static_cast<T>(sign_ * root.i)};
  }

 private:
  ducc0::UnityRoots<double, ducc0::Cmplx<double>> table_;
  std::int64_t n_;
  double sign_;
};

}  // namespace
}  // namespace tenfold::fft::TENFOLD_ISA
