#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "tenfold/tensor.h"

// Pieces of work that each use one part of the library, and return true if the result is right.
// Another `size`, which is at least 2, makes another trace, plan or kernel.

namespace tenfold::guest {

bool multiplies_matrices(int size);
bool differentiates(int size);
bool uses_the_tape(int size);
bool plans_an_einsum(int size);
bool makes_symbols(int size);
bool compiles(int size);
/// A kernel that is large enough for several threads, and has a temporary for each.
bool compiles_a_parallel_kernel(int size);
/// The longest chain of ops that makes one kernel.
bool compiles_a_deep_kernel(int size);
bool compiles_in_the_background(int size);
bool traces_a_long_function(int size);

// These share one object among all their callers.
bool calls_a_shared_function(int size);
bool calls_a_dynamic_function(int size);
bool runs_a_shared_executable(int size);
/// A program of a hundred small products.
bool runs_many_steps(int size);
bool adds_to_a_shared_gradient(int size);

using Work = bool (*)(int size);

/// Those that take little time.
std::vector<Work> light_work();
bool needs_the_compiler(Work work);

/// While it lives the disk cache is an empty folder of its own, so that kernels are really
/// compiled.
class ColdDiskCache {
 public:
  ColdDiskCache();
  ~ColdDiskCache();
  ColdDiskCache(const ColdDiskCache&) = delete;
  ColdDiskCache& operator=(const ColdDiskCache&) = delete;

 private:
  std::filesystem::path previous_;
  std::filesystem::path folder_;
};

/// Results whose bits would show another rounding, flushed subnormals or another order of sums.
std::vector<Tensor> sensitive_results();

bool have_equal_bits(const std::vector<Tensor>& a, const std::vector<Tensor>& b);

}  // namespace tenfold::guest
