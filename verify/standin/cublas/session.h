#pragma once

#include <cublas_v2.h>

#include "verify/standin/driver/call.h"
#include "verify/standin/driver/context.h"

namespace standin {

struct BlasSession {
  Context* context;
  CUstream stream = nullptr;
  const void* workspace = nullptr;
  bool is_tf32 = false;
};

using BlasSessions = Registry<cublasHandle_t, BlasSession>;

/// `serve`, with cuBLAS's statuses.
cublasStatus_t serve_blas(const char* name, const std::function<void()>& body);

/// Complains unless the handle is live, and of the current context.
BlasSession& session_of(cublasHandle_t handle);

}  // namespace standin
