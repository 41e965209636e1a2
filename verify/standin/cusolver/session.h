#pragma once

#include <cusolverDn.h>

#include <functional>

#include "verify/standin/cusolver/job.h"

namespace standin {

/// `serve`, with cuSOLVER's statuses, for a call that queues a job on the handle's stream.
cusolverStatus_t serve_solver(const char* name, cusolverDnHandle_t handle,
                              const std::function<void(Job&)>& body);

// No workspace is needed, but each call asks for one of a size that depends on its problem, checks
// that it gets it, and spoils it.

/// In elements.
cusolverStatus_t ask_for_workspace(const char* name, cusolverDnHandle_t handle, int size,
                                   int* length);
void use_workspace(Job& job, Letter type, int size, void* work, int length);

/// In bytes, on the device and on the host.
cusolverStatus_t ask_for_workspaces(const char* name, cusolverDnHandle_t handle, std::int64_t size,
                                    std::size_t* device_bytes, std::size_t* host_bytes);
void use_workspaces(Job& job, std::int64_t size, void* device, std::size_t device_bytes, void* host,
                    std::size_t host_bytes);

/// These complain unless the object is live.
void check_parameters(cusolverDnParams_t parameters);
void check_parameters(gesvdjInfo_t parameters);

}  // namespace standin
