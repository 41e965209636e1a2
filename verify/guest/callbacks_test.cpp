#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "tenfold/tenfold.h"
#include "tenfold/threads.h"

namespace tenfold::guest {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

/// Not derived from std::exception, so only code that is right for every exception lets it by.
struct Refusal {};

/// Each of the callbacks of a function counts down, and the one that reaches 0 throws.
class Fuse {
 public:
  void burn() {
    if (left_-- == 0) throw Refusal();  // NOLINT(bugprone-std-exception-baseclass)
  }
  void light(int length) { left_ = length; }

 private:
  int left_ = -1;
};

/// 3 Σx², by way of an extension op, a custom rule, a checkpoint and a loop. `held` is captured.
Function every_callback(Fuse& fuse, const Tensor& held) {
  const Extension copy({.name = "test.copy",
                        .shape = [&](const ShapeContext& context) -> ResultSpecs {
                          fuse.burn();
                          return {{context.operand_spec(0)}};
                        },
                        .cpu =
                            [&](const CpuKernelContext& context) {
                              fuse.burn();
                              context.set_result(0, context.operand_tensor(0));
                            }});
  const Function square = custom_vjp(
      Function([](const Tensor& x) { return x * x; }),
      [&fuse](const Tensor& x) {
        fuse.burn();
        return std::pair(x * x, x);
      },
      [&fuse, copy](const Tensor& x, const Tensor& cotangent) {
        fuse.burn();
        return copy({2 * x * cotangent})[0];
      });
  const Function term = checkpoint(Function([&fuse, square, held](const Tensor& x) {
    fuse.burn();
    return sum(square(x) * held);
  }));
  return [&fuse, term](const Tensor& x) {
    const auto step = [&](const Tensor& /*index*/, const Tensor& total) {
      fuse.burn();
      return total + term(x);
    };
    return fori_loop(0, 3, step, zeros({}));
  };
}

TEST(Callbacks, WhicheverThrowsTheSameFunctionWorksNextAndNothingLeaks) {
  for (const bool is_compiled : {false, true}) {
    const auto memory = std::make_shared<std::vector<double>>(4, 1.0);
    int length = 0;
    for (bool has_thrown = true; has_thrown; ++length) {
      Fuse fuse;
      const Tensor held = borrow(memory->data(), {4}, Order::RowMajor, memory);
      Function f = grad(every_callback(fuse, held));
      if (is_compiled) f = jit(f);
      fuse.light(length);
      try {
        f(held);
        has_thrown = false;
      } catch (const Refusal&) {
        EXPECT_FALSE((held + 1).is_traced());
      }
      fuse.light(-1);
      EXPECT_EQ(f(held * 5).to_vector<double>(), std::vector<double>(4, 30));
    }
    EXPECT_GT(length, 6);
    EXPECT_EQ(memory.use_count(), 1);
  }
}

TEST(Callbacks, AParallelForThatThrowsInACompileOrAKernelReachesTheCaller) {
  const auto f = jit(Function([](const Tensor& x) { return sum(matmul(x * 3 + 1, x) * x - 2); }));
  const Tensor x = ones({512, 512});
  Fuse fuse;
  const ThreadScope scope(2, [&](int count, const std::function<void(int)>& task) {
    task(0);
    fuse.burn();
    for (int i = 1; i < count; ++i) task(i);
  });
  int length = 0;
  for (bool has_thrown = true; has_thrown; ++length) {
    fuse.light(length);
    try {
      EXPECT_EQ(f(x).item<double>(), 512.0 * 512 * (4 * 512 - 2));
      has_thrown = false;
    } catch (const Refusal&) {
      continue;
    }
  }
  // Two kernels and a product, each of which is parallel.
  EXPECT_GT(length, 3);
}

}  // namespace
}  // namespace tenfold::guest
