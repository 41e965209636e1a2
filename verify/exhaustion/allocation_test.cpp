// Each allocation of some work fails in turn. The work must then give an error or its right result,
// leak nothing, and succeed the next time.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <iostream>
#include <new>
#include <vector>

#include "tenfold/tenfold.h"
#include "verify/exhaustion/failing_heap.h"

namespace tenfold::exhaustion {
namespace {

using Work = std::function<Tensor()>;

/// With nothing kept from one time to the next, so that each makes the same allocations.
struct Trial {
  const Work& work;
  std::vector<double> expected;

  /// False once the work needs no more allocations than these.
  bool fails_after(long allocations) const {
    Tensor result;
    fail_after(allocations);
    try {
      result = work();
    } catch (const InternalError& error) {
      stop_failing();
      ADD_FAILURE() << "after " << allocations << ": " << error.what();
    } catch (const Error&) {
      result = {};
    } catch (const std::bad_alloc&) {
      result = {};
    }
    const bool has_failed = stop_failing();
    EXPECT_TRUE(has_failed || result.defined());
    // Whatever the failure has left in the caches must be sound.
    const Tensor next = work();
    EXPECT_EQ((result.defined() ? result : next).to_vector<double>(), expected) << allocations;
    EXPECT_EQ(next.to_vector<double>(), expected) << "after " << allocations;
    clear_caches();
    return has_failed;
  }

  /// A thread's shelves of small tensors fill up too, but not every time.
  bool leaks_after(long allocations) const {
    for (int again = 0; again < 100; ++again) {
      const long before = live_blocks();
      fails_after(allocations);
      if (live_blocks() <= before) return false;
    }
    return true;
  }
};

void survive_each_failure(const Work& work, long least_allocations) {
  const Trial trial{work, work().to_vector<double>()};
  clear_caches();
  long allocations = 0;
  for (; !::testing::Test::HasFailure(); ++allocations) {
    const long before = live_blocks();
    if (!trial.fails_after(allocations)) break;
    EXPECT_FALSE(live_blocks() > before && trial.leaks_after(allocations)) << allocations;
  }
  EXPECT_GE(allocations, least_allocations);
  std::cout << allocations << " allocations\n";
}

Tensor numbers(const Shape& shape) {
  return reshape(sin(arange(element_count(shape).value(), float64)), shape);
}

Tensor loss(const Tensor& w, const Tensor& x) { return sum(tanh(matmul(x, w)) * x); }

Tensor looped(const Tensor& x) {
  const auto step = [](const Tensor& carry, const Tensor& row) {
    return std::pair(carry * row + 1, carry);
  };
  return scan(step, x[0], x).first;
}

class Allocation : public ::testing::Test {
 protected:
  /// Halide and LLVM do not survive a failed allocation, so kernels have to come from the disk.
  static void SetUpTestSuite() { ASSERT_FALSE(cache_dir().empty()); }

  ThreadScope one_thread{1};
  Tensor w = numbers({40, 40});
  Tensor x = numbers({30, 40});
};

TEST_F(Allocation, FailsInEagerOps) {
  survive_each_failure(
      [&] {
        const Tensor large = broadcast_to(x, {300, 30, 40}) * 2;
        const Tensor picked = take(sort(x), tensor({3, -1}), 0);
        return sum(large, {0, 1}) + sum(concat({picked, softmax(x)}), 0) +
               einsum("ij,jk,lk->j", x, w, x) + linalg::solve(w + 9 * eye(40), x[0]);
      },
      100);
}

TEST_F(Allocation, FailsOnTheTapeAndUnderTransforms) {
  survive_each_failure(
      [&] {
        const Tensor leaf = copy(w).requires_grad_();
        loss(leaf, x).backward();
        return leaf.grad() + sum(vmap(grad(loss), {.in_axes = {std::nullopt, 0}})(w, x), 0);
      },
      100);
}

TEST_F(Allocation, FailsInATrace) {
  const auto function = [](const Tensor& a, const Tensor& b) {
    return grad(loss)(a, b) * looped(b);
  };
  const Spec rows{float64, {symbol("n"), 40}};
  survive_each_failure(
      [&] {
        const TracedGraph graph = trace_graph(function, Spec{float64, {40, 40}}, rows);
        return scalar(static_cast<double>(to_string(graph).size()));
      },
      100);
}

TEST_F(Allocation, FailsInACompile) {
  survive_each_failure([&] { return jit(loss)(w, x); }, 500);
}

TEST_F(Allocation, FailsInTheCompileOfALoopWithSymbols) {
  survive_each_failure([&] { return jit(looped, {.dynamic = {{0, 0}}})(x); }, 500);
}

TEST_F(Allocation, FailsInARunOnTwoThreads) {
  const ThreadScope two(2);
  const Tensor large = numbers({8000, 40});
  const auto compiled = compile(grad(loss), w, Spec{float64, {symbol("n"), 40}});
  survive_each_failure([&] { return compiled(w, large); }, 20);
}

TEST_F(Allocation, FailsInLoading) {
  const std::filesystem::path folder = ::testing::TempDir();
  const std::string stem = folder / ("tenfold-allocation-" + std::to_string(getpid()));
  save_executable(stem + ".tfx", compile(loss, w, x));
  save_graph(stem + ".tfg", trace_graph(loss, w, x));
  save(stem + ".npz", {{"x", x}}, {.compress = true});
  survive_each_failure(
      [&] {
        return load_executable(stem + ".tfx")(w, load_all(stem + ".npz").at("x"))[0] +
               static_cast<double>(load_graph(stem + ".tfg").inputs().size());
      },
      100);
  for (const char* const ending : {".tfx", ".tfg", ".npz"}) std::filesystem::remove(stem + ending);
}

}  // namespace
}  // namespace tenfold::exhaustion
