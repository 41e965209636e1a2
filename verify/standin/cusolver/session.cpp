#include "verify/standin/cusolver/session.h"

using namespace standin;

namespace {

struct Session {
  Context* context;
  CUstream stream = nullptr;
};
struct Defaults {};

using Sessions = Registry<cusolverDnHandle_t, Session>;

cusolverStatus_t serve_call(const char* name, const std::function<void()>& body) {
  switch (serve(name, body)) {
    case CUDA_SUCCESS: return CUSOLVER_STATUS_SUCCESS;
    case CUDA_ERROR_INVALID_VALUE: return CUSOLVER_STATUS_INVALID_VALUE;
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_INVALID_HANDLE: return CUSOLVER_STATUS_NOT_INITIALIZED;
    default: return CUSOLVER_STATUS_EXECUTION_FAILED;
  }
}

Session& own_session(cusolverDnHandle_t handle) {
  Session& session = *Sessions::at(handle);
  if (session.context != &current_context()) {
    complain(CUDA_ERROR_INVALID_CONTEXT, "the handle was made in another context");
  }
  return session;
}

}  // namespace

namespace standin {

cusolverStatus_t serve_solver(const char* name, cusolverDnHandle_t handle,
                              const std::function<void(Job&)>& body) {
  return serve_call(name, [&] {
    Job job(own_session(handle).stream);
    body(job);
  });
}

cusolverStatus_t ask_for_workspace(const char* name, cusolverDnHandle_t handle, int size,
                                   int* length) {
  return serve_solver(name, handle, [&](Job&) { output(length) = size; });
}

void use_workspace(Job& job, Letter type, int size, void* work, int length) {
  require(length >= size, "the workspace must have the length that was asked for");
  job.spoil(work, length, type.bytes());
}

cusolverStatus_t ask_for_workspaces(const char* name, cusolverDnHandle_t handle, std::int64_t size,
                                    std::size_t* device_bytes, std::size_t* host_bytes) {
  return serve_solver(name, handle, [&](Job&) {
    output(device_bytes) = 16 * size;
    output(host_bytes) = size;
  });
}

void use_workspaces(Job& job, std::int64_t size, void* device, std::size_t device_bytes, void* host,
                    std::size_t host_bytes) {
  require(
      std::cmp_greater_equal(device_bytes, 16 * size) && std::cmp_greater_equal(host_bytes, size),
      "the workspaces must have the sizes that were asked for");
  require(host != nullptr && !is_reserved(host), "the second workspace must be on the host");
  job.spoil(device, size, 16);
}

void check_parameters(cusolverDnParams_t parameters) {
  Registry<cusolverDnParams_t, Defaults>::at(parameters);
}

void check_parameters(gesvdjInfo_t parameters) { Registry<gesvdjInfo_t, Defaults>::at(parameters); }

}  // namespace standin

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return serve_call(__func__, [&] {
    forbid_unsafe_call();
    output(handle) = Sessions::add(std::make_shared<Session>(Session{&current_context()}));
  });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return serve_call(__func__, [&] {
    own_stream_of(stream);
    own_session(handle).stream = stream;
  });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* parameters) {
  return serve_call(__func__, [&] {
    output(parameters) = Registry<cusolverDnParams_t, Defaults>::add(std::make_shared<Defaults>());
  });
}

cusolverStatus_t cusolverDnCreateGesvdjInfo(gesvdjInfo_t* parameters) {
  return serve_call(__func__, [&] {
    output(parameters) = Registry<gesvdjInfo_t, Defaults>::add(std::make_shared<Defaults>());
  });
}
