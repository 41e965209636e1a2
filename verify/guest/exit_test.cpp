#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "verify/guest/fresh_process.h"
#include "verify/guest/workload.h"

namespace tenfold::guest {
namespace {

using namespace std::chrono_literals;

/// Starts a detached thread that never stops, and waits until it has done `work` so many times.
void keep_doing(Work work, int times) {
  auto* const done = new std::atomic<int>(0);
  std::thread([=] {
    for (int size = 2; work(size); size = 2 + size % 301) ++*done;
    _exit(3);
  }).detach();
  while (*done < times) std::this_thread::sleep_for(1ms);
}

/// Gives other threads time to trip over whatever has been destroyed by the end of the exit.
[[gnu::destructor]] void linger() { std::this_thread::sleep_for(100ms); }

TEST(Exit, IsCleanWhileDetachedThreadsComputeAndCompile) {
  expect_clean_run([] {
    std::atexit(linger);
    keep_doing(compiles, 1);
    keep_doing(multiplies_matrices, 1);
    keep_doing(plans_an_einsum, 1);
    keep_doing(differentiates, 1);
    return true;
  });
}

TEST(Exit, IsCleanDuringTheFirstCompile) {
  expect_clean_run([] {
    std::atexit(linger);
    keep_doing(compiles_a_deep_kernel, 0);
    std::this_thread::sleep_for(150ms);
    return true;
  });
}

TEST(Exit, IsCleanFromAThreadThatIsNotTheMainOne) {
  expect_clean_run([] {
    std::atexit(linger);
    keep_doing(compiles, 2);
    keep_doing(multiplies_matrices, 1);
    std::thread([] { std::exit(0); }).join();
    return false;
  });
}

TEST(Exit, DestructorsOfStaticObjectsMayStillDoEverything) {
  expect_clean_run([] {
    // Registered first, so it runs after the destructors of the libraries that are loaded below.
    std::atexit([] {
      for (const Work work : light_work()) {
        if (!work(9)) _exit(3);
      }
    });
    return compiles(5) && multiplies_matrices(5);
  });
}

}  // namespace
}  // namespace tenfold::guest
