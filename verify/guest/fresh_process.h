#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

namespace tenfold::guest {

/// Runs `main` as the whole of a new process, in which the library has done nothing yet and has no
/// disk cache. It must return true, and the process must then exit cleanly, having printed nothing.
inline void expect_clean_run(const std::function<bool()>& main) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    alarm(600);
    setenv("TENFOLD_CACHE_DIR", "off", 1);
    std::exit(main() ? 0 : 1);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "^$");
}

}  // namespace tenfold::guest
