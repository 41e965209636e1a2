#include "tenfold/detail/interrupts.h"

#include <gtest/gtest.h>

#include <future>
#include <mutex>

#include "runtime/src/threads/long_work.h"
#include "tenfold/caches.h"
#include "verify/guest/workload.h"

namespace tenfold::guest {
namespace {

struct Interrupt {};

/// A new thread has never checked, so it is interrupted at its first chance.
bool is_interrupted(const std::function<void()>& work) {
  // NOLINTNEXTLINE(bugprone-std-exception-baseclass): a host's interrupt may be of any type.
  detail::set_interrupt_check([] { throw Interrupt(); });
  std::future<void> result = std::async(std::launch::async, work);
  result.wait();
  detail::set_interrupt_check(nullptr);
  try {
    result.get();
  } catch (const Interrupt&) {
    return true;
  }
  return false;
}

TEST(Interrupts, StopEachKindOfLongWorkWhichCanThenBeDoneAgain) {
  clear_caches();
  for (const Work work : {plans_an_einsum, calls_a_shared_function, uses_the_tape,
                          traces_a_long_function, runs_many_steps}) {
    EXPECT_TRUE(is_interrupted([&] { work(4); }));
    EXPECT_TRUE(work(4));
  }
  // Nothing is left to compile.
  EXPECT_TRUE(is_interrupted([] { runs_many_steps(4); }));
}

TEST(Interrupts, StopTheWaitForAnotherThreadsCompile) {
  LongMutex compiling;
  const std::scoped_lock lock(compiling);
  EXPECT_TRUE(is_interrupted([&] { compiling.lock(); }));
}

}  // namespace
}  // namespace tenfold::guest
