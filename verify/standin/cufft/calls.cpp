#include <cufft.h>

#include <algorithm>
#include <map>

#include "verify/standin/cufft/transform.h"

using namespace standin;

namespace {

struct Plan {
  Context* context;
  bool allocates = true;
  CUstream stream = nullptr;
  void* work_area = nullptr;
  std::optional<Transform> transform = {};
};

struct Plans {
  cufftHandle next = 1;
  std::map<cufftHandle, Plan> live;
};

cufftResult serve_fft(const char* name, const std::function<void()>& body) {
  switch (serve(name, body)) {
    case CUDA_SUCCESS: return CUFFT_SUCCESS;
    case CUDA_ERROR_INVALID_VALUE: return CUFFT_INVALID_VALUE;
    case CUDA_ERROR_INVALID_HANDLE: return CUFFT_INVALID_PLAN;
    default: return CUFFT_EXEC_FAILED;
  }
}

Plan& live_plan(cufftHandle handle) {
  const auto found = lasting<Plans>().live.find(handle);
  if (found == lasting<Plans>().live.end()) complain(CUDA_ERROR_INVALID_HANDLE, "no such plan");
  return found->second;
}

Plan& plan_of(cufftHandle handle) {
  Plan& plan = live_plan(handle);
  if (plan.context != &current_context()) {
    complain(CUDA_ERROR_INVALID_CONTEXT, "the plan was made in another context");
  }
  return plan;
}

cufftResult execute(const char* name, cufftHandle handle, cufftType type, void* input, void* result,
                    int sign) {
  return serve_fft(name, [&] {
    const Plan& plan = plan_of(handle);
    require(plan.transform && plan.transform->type == type, "the plan is not of this type");
    require(sign == CUFFT_FORWARD || sign == CUFFT_INVERSE, "the direction must be 1 or -1");
    require(!plan.allocates && plan.work_area != nullptr, "the stand-in needs a work area");
    own_stream_of(plan.stream)
        ->enqueue(plan.transform->bound(input, result, plan.work_area, sign, *plan.context));
  });
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  return serve_fft(__func__, [&] {
    output(handle) = lasting<Plans>().next++;
    lasting<Plans>().live.emplace(*handle, Plan{&current_context()});
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  return serve_fft(__func__, [&] {
    live_plan(handle);
    lasting<Plans>().live.erase(handle);
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return serve_fft(__func__, [&] {
    require(!plan_of(handle).transform, "this must come before the plan is made");
    plan_of(handle).allocates = allocates != 0;
  });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths,
                                long long* input_extents, long long input_stride,
                                long long input_distance, long long* output_extents,
                                long long output_stride, long long output_distance, cufftType type,
                                long long batch, std::size_t* work_bytes) {
  return serve_fft(__func__, [&] {
    forbid_unsafe_call();
    Plan& plan = plan_of(handle);
    require(!plan.transform, "a handle takes one plan");
    require(rank >= 1 && rank <= 3 && batch >= 1, "the rank is 1 to 3, and the batch at least 1");
    Transform transform = {type, {lengths, lengths + rank}, batch};
    require(std::ranges::min(transform.lengths) >= 1, "a length must be at least 1");
    if (input_extents != nullptr || output_extents != nullptr) {
      const auto is_tight = [&](const long long* extents) {
        return extents != nullptr && std::equal(lengths, lengths + rank, extents);
      };
      require((type == CUFFT_C2C || type == CUFFT_Z2Z) && is_tight(input_extents) &&
                  is_tight(output_extents) && input_stride == output_stride &&
                  input_distance == output_distance,
              "the stand-in lacks that layout");
      require(input_stride >= 1 && input_distance >= 1, "steps must be positive");
      transform.stride = input_stride;
      transform.distance = input_distance;
    }
    output(work_bytes) = transform.work_bytes();
    plan.transform = std::move(transform);
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return serve_fft(__func__, [&] {
    own_stream_of(stream);
    plan_of(handle).stream = stream;
  });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area) {
  return serve_fft(__func__, [&] { plan_of(handle).work_area = work_area; });
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int sign) {
  return execute(__func__, handle, CUFFT_C2C, from, to, sign);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int sign) {
  return execute(__func__, handle, CUFFT_Z2Z, from, to, sign);
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal* from, cufftComplex* to) {
  return execute(__func__, handle, CUFFT_R2C, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute(__func__, handle, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* from, cufftReal* to) {
  return execute(__func__, handle, CUFFT_C2R, from, to, CUFFT_INVERSE);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute(__func__, handle, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
