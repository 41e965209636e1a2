#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "runtime/src/gpu/compiler.h"
#include "tenfold/caches.h"
#include "tenfold/creation.h"
#include "tenfold/detail/trace_cache.h"
#include "tenfold/operators.h"
#include "verify/gpu_tests/gpu_test.h"

namespace tenfold {
namespace {

using testing::ElementsAre;

using GpuKernelCache = GpuTest;

gpu::CodeRef storing(int value) {
  return std::make_shared<const gpu::Code>(gpu::Code{
      "store", "extern \"C\" __global__ void __launch_bounds__(1) store(int* out) { *out = " +
                   std::to_string(value) + "; }\n"});
}

TEST_F(GpuKernelCache, EqualCodesAreCompiledOnceAndOthersAreToldApart) {
  clear_cache(Cache::Kernels);
  const std::vector<gpu::CodeRef> codes = {storing(1), storing(2), storing(1)};
  const std::vector<gpu::FunctionRef> functions = gpu::compiler().load(codes, cuda(0));
  EXPECT_EQ(functions[0], functions[2]);
  EXPECT_NE(functions[0], functions[1]);
  const CacheStatistics loaded = cache_statistics(Cache::Kernels);
  EXPECT_EQ(loaded.entries, 2);
  EXPECT_EQ(gpu::compiler().load(codes, cuda(0)), functions);
  EXPECT_EQ(cache_statistics(Cache::Kernels).hits, loaded.hits + 3);
  EXPECT_EQ(cache_statistics(Cache::Kernels).misses, loaded.misses);
}

TEST_F(GpuKernelCache, AKernelThatIsDroppedStillRunsWhatWasQueued) {
  const Tensor x = tensor({1.0, 2.0}).to(cuda(0));
  const std::size_t limit = cache_statistics(Cache::Kernels).limit_bytes;
  set_cache_limit(Cache::Kernels, 0);
  const Tensor sum = x + x;
  const Tensor more = sum + x;
  EXPECT_EQ(cache_statistics(Cache::Kernels).entries, 0);
  set_cache_limit(Cache::Kernels, limit);
  EXPECT_THAT(more.to_vector<double>(), ElementsAre(3, 6));
}

}  // namespace
}  // namespace tenfold
