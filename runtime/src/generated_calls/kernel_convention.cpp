#include "runtime/src/generated_calls/kernel_convention.h"

#include <atomic>

#include "runtime/src/threads/thread_pool.h"

namespace tenfold {
namespace {

struct Loop {
  const KernelContext* context;
  KernelTask task;
  std::int32_t first;
  std::uint8_t* closure;
  std::atomic<std::int32_t> error = 0;
};

void run_range(void* opaque, std::int64_t begin, std::int64_t end, int worker) {
  Loop& loop = *static_cast<Loop*>(opaque);
  const KernelContext own{.scratch = loop.context->scratch + worker * loop.context->scratch_stride};
  for (std::int64_t i = begin; i < end; ++i) {
    const std::int32_t error =
        loop.task(&own, loop.first + static_cast<std::int32_t>(i), loop.closure);
    if (own.failure) std::rethrow_exception(own.failure);
    if (error != 0) loop.error = error;
  }
}

}  // namespace

std::int32_t tenfold_parallel_for(const KernelContext* context, KernelTask task, std::int32_t first,
                                  std::int32_t count, std::uint8_t* closure) noexcept {
  if (context->failure) return -1;
  Loop loop{context, task, first, closure};
  try {
    parallel_for(count, 1, run_range, &loop, context->workers);
  } catch (...) {
    context->failure = std::current_exception();
    return -1;
  }
  return loop.error;
}

void* tenfold_scratch(const KernelContext* context, std::int64_t offset) noexcept {
  return context->scratch + offset;
}

}  // namespace tenfold
