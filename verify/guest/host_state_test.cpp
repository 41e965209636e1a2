#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <exception>
#include <filesystem>
#include <locale>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "tenfold/caches.h"
#include "tenfold/threads.h"
#include "verify/guest/fresh_process.h"
#include "verify/guest/workload.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tenfold::guest {
namespace {

bool does_everything(int size) {
  return std::ranges::all_of(light_work(), [&](Work work) { return work(size); });
}

/// Without a linker, kernels are compiled in memory, which uses other parts of LLVM.
bool compiles_with_no_linker(int size) {
  const std::string path = std::getenv("PATH");
  setenv("PATH", "/nonexistent", 1);
  // No other work has a kernel of this size.
  const bool is_right = compiles(1000 + size);
  setenv("PATH", path.c_str(), 1);
  return is_right;
}

void change_context() {
  std::vector<char> stack(1 << 16);
  ucontext_t here = {};
  ucontext_t there = {};
  getcontext(&there);
  there.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  there.uc_link = &here;
  makecontext(&there, [] {}, 0);
  swapcontext(&here, &there);
}

std::vector<std::string> process_state() {
  std::vector<std::string> state;
  const auto note = [&](auto value) {
    state.emplace_back(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal < SIGSYS; ++signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    note(action.sa_handler);
    note(sigismember(&blocked, signal));
  }
  stack_t alternate = {};
  sigaltstack(nullptr, &alternate);
  note(alternate.ss_sp);
  note(std::get_terminate());
  note(std::get_new_handler());
  state.emplace_back(std::setlocale(LC_ALL, nullptr));
  state.push_back(std::locale().name());
  state.push_back(std::filesystem::current_path());
  for (char** entry = environ; *entry != nullptr; ++entry) state.emplace_back(*entry);
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
    state.push_back(file.path());
  }
  return state;
}

TEST(HostState, HandlersLocaleEnvironmentAndDescriptorsAreLeftAlone) {
  expect_clean_run([] {
    // AddressSanitizer opens its log at the first change of context, and Halide makes one.
    change_context();
    const std::vector<std::string> before = process_state();
    const ColdDiskCache cache;
    return does_everything(7) && compiles_with_no_linker(8) && process_state() == before;
  });
}

TEST(HostState, NoSymbolOfTheBlasOrTheCompilerBecomesGlobal) {
  const ColdDiskCache cache;
  ASSERT_TRUE(multiplies_matrices(2) && compiles(2011));
  for (const char* const name : {"scipy_cblas_dgemm", "scipy_openblas_set_num_threads",
                                 "_ZN6Halide15get_host_targetEv", "halide_do_par_for"}) {
    EXPECT_EQ(dlsym(RTLD_DEFAULT, name), nullptr) << name;
  }
}

TEST(HostState, ALocaleThatGroupsDigitsChangesNothing) {
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
  expect_clean_run([] {
    std::locale::global(std::locale(std::locale::classic(), new Continental));
    return does_everything(12) && compiles_a_parallel_kernel(2) && compiles_with_no_linker(13);
  });
}

TEST(HostState, TheFloatModeAndItsFlagsAreKeptAndChangeNoBit) {
  expect_clean_run([] {
    set_num_threads(2);
    std::fenv_t usual;
    std::fegetenv(&usual);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
#if defined(__x86_64__)
    constexpr unsigned flush_subnormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_subnormals);
    feenableexcept(traps);
#endif
    const std::vector<Tensor> results = sensitive_results();
    bool is_kept = std::fegetround() == FE_UPWARD && std::fetestexcept(traps) == 0;
#if defined(__x86_64__)
    is_kept = is_kept && fegetexcept() == traps && (_mm_getcsr() & 0x8040) == flush_subnormals;
#endif
    std::fesetenv(&usual);
    clear_caches();
    std::feraiseexcept(FE_OVERFLOW);
    const std::vector<Tensor> expected = sensitive_results();
    return is_kept && std::fetestexcept(traps) == FE_OVERFLOW && have_equal_bits(results, expected);
  });
}

TEST(HostThreads, EverythingRunsOnAStackOf128KiB) {
  expect_clean_run([] {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    const auto run = [](void* is_right) -> void* {
      const ThreadScope alone(1);
      *static_cast<bool*>(is_right) = does_everything(14) && compiles_a_deep_kernel(14) &&
                                      compiles_a_parallel_kernel(3) && compiles_with_no_linker(15);
      return nullptr;
    };
    bool is_right = false;
    pthread_t thread = {};
    return pthread_create(&thread, &small, run, &is_right) == 0 &&
           pthread_join(thread, nullptr) == 0 && is_right;
  });
}

TEST(HostThreads, WithItsParallelForAllWorkGoesThroughItAndNoThreadStarts) {
  expect_clean_run([] {
    static int calls = 0;
    set_num_threads(4);
    set_parallel_for([](int count, const std::function<void(int)>& task) {
      ++calls;
      for (int i = 0; i < count; ++i) task(i);
    });
    const auto uses_the_host = [](Work work) {
      const int before = calls;
      return work(4) && calls > before;
    };
    return uses_the_host(multiplies_matrices) && uses_the_host(compiles_a_parallel_kernel) &&
           does_everything(16) &&
           std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) == 1;
  });
}

TEST(HostThreads, ItsThreadsGiveTheSameBitsAsOne) {
  std::vector<Tensor> expected;
  {
    const ThreadScope alone(1);
    expected = sensitive_results();
  }
  const ThreadScope scope(5, [](int count, const std::function<void(int)>& task) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) threads.emplace_back(task, i);
  });
  EXPECT_TRUE(have_equal_bits(sensitive_results(), expected));
  EXPECT_TRUE(compiles_a_parallel_kernel(5));
}

}  // namespace
}  // namespace tenfold::guest
