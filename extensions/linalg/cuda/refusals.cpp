#include <string_view>

#include "extensions/errors.h"
#include "extensions/linalg/cuda/kernels.h"
#include "extensions/linalg/ops/failures.h"

namespace tenfold::linalg::cuda {

void refuse(const CudaKernelContext& context, std::string_view reason) {
  extensions::fail<UnsupportedError>(
      "{}: this has no GPU form, since {}; move the matrix to the CPU with to(), and the results "
      "back",
      ops::caller(context), reason);
}

void refuse_column_pivots(const CudaKernelContext& context) {
  refuse(context, "cuSOLVER pivots no columns");
}

#if !TENFOLD_HAS_CUSOLVER

constexpr std::string_view not_built = "Tenfold was built without cuSOLVER's headers";

void svd(const CudaKernelContext& context) { refuse(context, not_built); }
void eigh(const CudaKernelContext& context) { refuse(context, not_built); }
void eig(const CudaKernelContext& context) { refuse(context, not_built); }
void qr(const CudaKernelContext& context) { refuse(context, not_built); }
void lu(const CudaKernelContext& context) { refuse(context, not_built); }
void cholesky(const CudaKernelContext& context) { refuse(context, not_built); }
void lu_solve(const CudaKernelContext& context) { refuse(context, not_built); }
void triangular_solve(const CudaKernelContext& context) { refuse(context, not_built); }

#endif

}  // namespace tenfold::linalg::cuda
