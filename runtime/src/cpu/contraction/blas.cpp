#include "runtime/src/cpu/contraction/blas.h"

#include <cblas.h>
#include <dlfcn.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/contraction/matrix_product.h"
#include "runtime/src/cpu/contraction/private_library.h"
#include "runtime/src/threads/exit.h"

#define TENFOLD_JOIN_EXPANDED(a, b) a##b
#define TENFOLD_JOIN(a, b) TENFOLD_JOIN_EXPANDED(a, b)
#define TENFOLD_QUOTE_EXPANDED(text) #text
#define TENFOLD_QUOTE(text) TENFOLD_QUOTE_EXPANDED(text)
#define TENFOLD_BLAS(name) TENFOLD_JOIN(TENFOLD_BLAS_PREFIX, name)

namespace tenfold::cpu_kernels::blas {
namespace {

constexpr std::int64_t greatest_size = std::numeric_limits<int>::max();
/// Longer sides are cut, with room to spare for the sums that a BLAS makes of them.
constexpr std::int64_t longest_side = std::int64_t{1} << 30;

struct Routines {
  decltype(&TENFOLD_BLAS(cblas_sgemm)) sgemm;
  decltype(&TENFOLD_BLAS(cblas_dgemm)) dgemm;
  decltype(&TENFOLD_BLAS(cblas_cgemm)) cgemm;
  decltype(&TENFOLD_BLAS(cblas_zgemm)) zgemm;
  decltype(&TENFOLD_BLAS(cblas_sgemv)) sgemv;
  decltype(&TENFOLD_BLAS(cblas_dgemv)) dgemv;
  decltype(&TENFOLD_BLAS(cblas_cgemv)) cgemv;
  decltype(&TENFOLD_BLAS(cblas_zgemv)) zgemv;
  int concurrent_calls;
};

#if defined(TENFOLD_PRIVATE_BLAS)

constexpr bool is_openblas = true;
constexpr CBLAS_TRANSPOSE conjugate_only = CblasConjNoTrans;

const PrivateLibrary& library() {
  static const PrivateLibrary loaded(TENFOLD_PRIVATE_BLAS);
  return loaded;
}

#define TENFOLD_FIND(name)                         \
  reinterpret_cast<decltype(&TENFOLD_BLAS(name))>( \
      library().symbol(TENFOLD_QUOTE(TENFOLD_BLAS(name))))

void* find(const std::string& name) {
  return library().symbol((TENFOLD_QUOTE(TENFOLD_BLAS_PREFIX) + name).c_str());
}

/// Returns how many threads may call it at once.
int set_up_threads() {
  if (library().is_shared()) return 1;
  TENFOLD_FIND(openblas_set_num_threads)(1);
  // OpenBLAS keeps a fixed number of work buffers, and each running call holds one.
  return 64;
}

#else

constexpr bool is_openblas = false;
/// Never used: the standard can conjugate a matrix only while it transposes it.
constexpr CBLAS_TRANSPOSE conjugate_only = CblasNoTrans;

#define TENFOLD_FIND(name) &TENFOLD_BLAS(name)

void* find(const std::string& name) {
  void* const address = dlsym(RTLD_DEFAULT, name.c_str());
  if (address == nullptr) {
    fail<UnsupportedError>(
        "the BLAS that Tenfold was built with has no {}; name a LAPACK in TENFOLD_LAPACK_LIBRARY",
        name);
  }
  return address;
}

int set_up_threads() { return 1; }

#endif

const Routines& routines() {
  static const Routines found = [] {
    const Routines loaded = {
        TENFOLD_FIND(cblas_sgemm), TENFOLD_FIND(cblas_dgemm), TENFOLD_FIND(cblas_cgemm),
        TENFOLD_FIND(cblas_zgemm), TENFOLD_FIND(cblas_sgemv), TENFOLD_FIND(cblas_dgemv),
        TENFOLD_FIND(cblas_cgemv), TENFOLD_FIND(cblas_zgemv), set_up_threads()};
    precede_static_destructors();
    return loaded;
  }();
  return found;
}

/// A matrix as row-major CBLAS takes it.
struct Stored {
  CBLAS_TRANSPOSE operation;
  int leading;
  bool is_transposed;
};

std::optional<Stored> describe(const Matrix& matrix, std::int64_t rows, std::int64_t columns,
                               std::int64_t item) {
  const auto leading = [&](std::int64_t lines, std::int64_t pitch, std::int64_t length,
                           std::int64_t step) -> int {
    if (length > 1 && step != item) return 0;
    if (lines == 1) return static_cast<int>(std::min(length, longest_side));
    return pitch >= length * item && pitch <= greatest_size * item ? static_cast<int>(pitch / item)
                                                                   : 0;
  };
  if (const int by_rows = leading(rows, matrix.row_stride, columns, matrix.column_stride)) {
    if (!matrix.conjugate) return Stored{CblasNoTrans, by_rows, false};
    if (is_openblas) return Stored{conjugate_only, by_rows, false};
  }
  if (const int by_columns = leading(columns, matrix.column_stride, rows, matrix.row_stride)) {
    return Stored{matrix.conjugate ? CblasConjTrans : CblasTrans, by_columns, true};
  }
  return std::nullopt;
}

/// Passes a scalar as the routines for `T` take them.
template <class T>
auto pass(const T& scalar) {
  if constexpr (std::is_floating_point_v<T>) {
    return scalar;
  } else {
    return static_cast<const void*>(&scalar);
  }
}

template <class T>
T narrowed(std::complex<double> scale) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(scale.real());
  } else {
    return T(scale);
  }
}

template <class T>
T* elements(const Matrix& matrix) {
  return reinterpret_cast<T*>(matrix.data);
}

template <class T, class Gemm, class Gemv>
void call(Gemm gemm, Gemv gemv, MatrixProduct product, const ProductScales& scales) {
  constexpr std::int64_t item = sizeof(T);
  const T alpha = narrowed<T>(scales.alpha);
  T beta = product.accumulate ? T(1) : narrowed<T>(scales.beta);
  if (is_matrix_vector(product) && product.n != 1) transpose(product);
  const auto m = static_cast<int>(product.m);
  const auto n = static_cast<int>(product.n);
  const auto k = static_cast<int>(product.k);
  const Stored a = describe(product.a, m, k, item).value();
  T* const c = elements<T>(product.c);
  if (is_matrix_vector(product)) {
    const std::int64_t x_step = k == 1 ? 1 : product.b.row_stride / item;
    const std::int64_t y_step = m == 1 ? 1 : product.c.row_stride / item;
    // Some versions of gemv scale by a beta of 0 instead of storing it, which would keep a NaN.
    if (beta == T(0)) {
      for (std::int64_t i = 0; i < m; ++i) c[i * y_step] = 0;
      beta = 1;
    }
    gemv(CblasRowMajor, a.operation, a.is_transposed ? k : m, a.is_transposed ? m : k, pass(alpha),
         elements<T>(product.a), a.leading, elements<T>(product.b), static_cast<int>(x_step),
         pass(beta), c, static_cast<int>(y_step));
    return;
  }
  const Stored b = describe(product.b, k, n, item).value();
  gemm(CblasRowMajor, a.operation, b.operation, m, n, k, pass(alpha), elements<T>(product.a),
       a.leading, elements<T>(product.b), b.leading, pass(beta), c,
       describe(product.c, m, n, item).value().leading);
}

bool has_avx512() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512vl") != 0;
#else
  return false;
#endif
}

void multiply_once(DType dtype, const MatrixProduct& product, const ProductScales& scales) {
  const Routines& blas = routines();
  switch (dtype) {
    case float32: call<float>(blas.sgemm, blas.sgemv, product, scales); break;
    case float64: call<double>(blas.dgemm, blas.dgemv, product, scales); break;
    case complex64: call<std::complex<float>>(blas.cgemm, blas.cgemv, product, scales); break;
    case complex128: call<std::complex<double>>(blas.zgemm, blas.zgemv, product, scales); break;
    default: ensure(false, "the BLAS is given only the dtypes that it has");
  }
}

}  // namespace

bool can_multiply(DType dtype, const MatrixProduct& product) {
  if (dtype != float32 && dtype != float64 && !is_complex(dtype)) return false;
  const auto item = static_cast<std::int64_t>(itemsize(dtype));
  const std::optional<Stored> c = describe(product.c, product.m, product.n, item);
  return c && !c->is_transposed && describe(product.a, product.m, product.k, item) &&
         describe(product.b, product.k, product.n, item);
}

bool is_matrix_vector(const MatrixProduct& product) {
  // gemv cannot conjugate its vector. Of an unknown BLAS, it may also skip the columns that meet a
  // zero, and so lose their NaNs.
  if (!is_openblas) return false;
  return product.n == 1 ? !product.b.conjugate : product.m == 1 && !product.a.conjugate;
}

// OpenBLAS's AVX-512 kernels for small, real, untransposed matrices call malloc when the last
// vector of a row would be at most half full: see dgemm_small_kernel_nn_skylakex.c.
std::int64_t columns_to_cut_off(DType dtype, const MatrixProduct& product) {
  if (!is_openblas || is_complex(dtype) || is_matrix_vector(product) || !has_avx512()) return 0;
  const auto item = static_cast<std::int64_t>(itemsize(dtype));
  const std::int64_t lanes = 64 / item;
  const std::int64_t last = product.n % lanes;
  if (last == 0 || last > lanes / 2 || product.k < 2 * lanes ||
      static_cast<double>(product.m * product.n) * static_cast<double>(product.k) > 1e6 ||
      describe(product.a, product.m, product.k, item).value().is_transposed ||
      describe(product.b, product.k, product.n, item).value().is_transposed) {
    return 0;
  }
  return product.n > lanes ? lanes / 2 + 1 : 1;
}

bool multiply(DType dtype, const MatrixProduct& product, const ProductScales& scales) {
  // A fork waits for it too, since OpenBLAS takes a lock to find a buffer.
  const ExitDelay delay;
  if (!delay.is_granted()) return false;
  for (std::int64_t i = 0; i < product.batch; ++i) {
    for (std::int64_t m = 0; m < product.m; m += longest_side) {
      for (std::int64_t n = 0; n < product.n; n += longest_side) {
        for (std::int64_t k = 0; k < product.k; k += longest_side) {
          MatrixProduct part =
              part_of(product, {m, longest_side}, {n, longest_side}, {k, longest_side});
          for (Matrix* const matrix : {&part.a, &part.b, &part.c}) {
            matrix->data += i * matrix->batch_stride;
          }
          part.accumulate |= k > 0;
          multiply_once(dtype, part, scales);
        }
      }
    }
  }
  return true;
}

void* symbol(const std::string& name) {
  routines();
  return find(name);
}

int concurrent_calls() { return routines().concurrent_calls; }

}  // namespace tenfold::cpu_kernels::blas
