// The snippets of docs/threads.md, docs/caches.md and docs/profiling.md.

#include <tenfold/caches.h>
#include <tenfold/contraction.h>
#include <tenfold/creation.h>
#include <tenfold/einsum.h>
#include <tenfold/profiler.h>
#include <tenfold/threads.h>

#include <functional>
#include <iostream>
#include <thread>
#include <vector>

namespace tn = tenfold;

int main() {
  const tn::Tensor x = tn::ones({400, 400});

  const auto on_my_threads = [](int count, const std::function<void(int)>& task) {
    std::vector<std::jthread> threads(count);  // or OpenMP, TBB, or your own pool
    for (int i = 0; i < count; ++i) threads[i] = std::jthread(task, i);
  };
  const tn::ThreadScope scope(4, on_my_threads);
  std::cout << tn::matmul(x, x).item<double>({0, 0}) << '\n';  // 400

  tn::set_cache_limit(tn::Cache::EinsumPlans, 1 << 20);
  for (int i = 0; i < 3; ++i) tn::einsum("ij,jk,ki", x, x, x);
  std::cout << tn::cache_statistics(tn::Cache::EinsumPlans).hits << '\n';  // 2
  tn::clear_caches();

  tn::Profiler profiler;
  tn::matmul(x, x);
  profiler.stop();
  std::cout << profiler.rows()[0].flops << '\n';  // 1.28e+08
  std::cout << profiler.table();
}
