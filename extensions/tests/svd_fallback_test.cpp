#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <vector>

#include "extensions/linalg/cpu/svd.h"

namespace tenfold::linalg::cpu {
namespace {

int failures_injected = 0;

/// A gesdd that spoils all that it is given, and reports `status`.
template <class T, int status>
void broken_gesdd(const char* /*what*/, const int* m, const int* n, T* a, const int* /*lda*/,
                  double* s, T* u, const int* /*ldu*/, T* vh, const int* /*ldvh*/, T* /*work*/,
                  const int* /*lwork*/, void* /*scratch*/, int* real_info, int* complex_info) {
  ++failures_injected;
  std::fill_n(a, *m * *n, NAN);
  std::fill_n(u, *m * *n, NAN);
  std::fill_n(vh, *n * *n, NAN);
  std::fill_n(s, *n, NAN);
  *(is_real<T> ? real_info : complex_info) = status;
}

void broken_gesvd(const char*, const char*, const int*, const int*, double*, const int*, double*,
                  double*, const int*, double*, const int*, double*, const int*, int* info) {
  *info = 1;
}

template <class T>
struct Example {
  Outcome run(const Routines& lapack) {
    std::vector<std::complex<double>> memory(1 << 13);
    return svd_by_lapack<T>(lapack, {row_major(a.data(), 3, 2), u.data(), 2, s.data(), vh.data()},
                            Scratch(std::as_writable_bytes(std::span(memory))));
  }

  /// aᵀ a is [[25, 20], [20, 25]], whose eigenvalues are 45 and 5.
  std::array<T, 6> a = {3, 0, 4, 5, 0, 0};
  std::array<T, 6> u = {};
  std::array<double, 2> s = {};
  std::array<T, 4> vh = {};
};

template <class T, int status>
void expect_recovery() {
  Routines lapack = routines<T>();
  lapack.gesdd = reinterpret_cast<void*>(&broken_gesdd<T, status>);
  failures_injected = 0;
  Example<T> example;
  ASSERT_EQ(example.run(lapack), Outcome::Done);
  EXPECT_EQ(failures_injected, 1);
  const auto& [a, u, s, vh] = example;
  EXPECT_NEAR(s[0], std::sqrt(45.0), 1e-14);
  EXPECT_NEAR(s[1], std::sqrt(5.0), 1e-14);
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 2; ++j) {
      const T product = u[i] * s[0] * vh[2 * j] + u[3 + i] * s[1] * vh[2 * j + 1];
      EXPECT_LT(std::abs(product - a[2 * i + j]), 1e-14);
    }
  }
}

TEST(SvdFallback, StartsAgainFromTheOperandWhenGesddFails) {
  expect_recovery<double, 1>();
  expect_recovery<std::complex<double>, 1>();
}

TEST(SvdFallback, CatchesAFailureThatGesddDoesNotReport) { expect_recovery<double, 0>(); }

TEST(SvdFallback, ReportsThatBothMethodsFailed) {
  Routines lapack = routines<double>();
  lapack.gesdd = reinterpret_cast<void*>(&broken_gesdd<double, 1>);
  lapack.gesvd = reinterpret_cast<void*>(&broken_gesvd);
  EXPECT_EQ(Example<double>().run(lapack), Outcome::NotConverged);
}

TEST(SvdFallback, KeepsWhatIsNotFiniteFromLapack) {
  Routines lapack = routines<double>();
  lapack.gesdd = reinterpret_cast<void*>(&broken_gesdd<double, 1>);
  failures_injected = 0;
  Example<double> example;
  example.a[5] = INFINITY;
  EXPECT_EQ(example.run(lapack), Outcome::NotFinite);
  EXPECT_EQ(failures_injected, 0);
}

}  // namespace
}  // namespace tenfold::linalg::cpu
