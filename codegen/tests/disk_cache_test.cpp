#include <dlfcn.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "codegen/src/kernels/disk_store.h"
#include "codegen/src/kernels/library_identity.h"
#include "codegen/src/kernels/shared_object.h"
#include "codegen/tests/own_disk_cache.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/disk.h"
#include "tenfold/caches.h"
#include "tenfold/creation.h"
#include "tenfold/jit.h"
#include "tenfold/operators.h"

namespace tenfold::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

using DiskCache = OwnDiskCache;

/// As a new process would: with no trace and no kernel in memory.
bool computes(double factor = 3) {
  clear_cache(Cache::Kernels);
  const auto f = jit([=](const Tensor& x) { return x * factor + 1; });
  return f(tensor({1.0, 2.0})).to_vector<double>() == std::vector{factor + 1, 2 * factor + 1};
}

auto compiled() { return HasSubstr("compile: a kernel"); }

std::pair<std::string, std::string> key_and_value(const fs::path& entry) {
  const std::string bytes = InputFile(entry).read(32, UINT32_MAX);
  ByteReader reader(bytes);
  std::string key(reader.string());
  return {std::move(key), std::string(reader.rest())};
}

TEST_F(DiskCache, AKernelIsCompiledOnceAndAnotherIsToldApart) {
  EXPECT_TRUE(computes());
  EXPECT_THAT(take_log(), compiled());
  EXPECT_TRUE(computes());
  EXPECT_THAT(take_log(), Not(compiled()));
  EXPECT_TRUE(computes(5));
  EXPECT_EQ(entries().size(), 2);
}

TEST_F(DiskCache, AnEntryNamesEachLibraryByItsBuildAndHoldsNoPath) {
  EXPECT_TRUE(computes());
  const auto [key, value] = key_and_value(entries().at(0));
  const fs::path libraries = halide_backend_path().parent_path();
  for (const fs::path name :
       {"libtenfold_runtime.so", "libtenfold_schedules.so", "libtenfold_codegen.so",
        "libtenfold_halide.so", "tenfold/libHalide.so"}) {
    const std::string id = build_id_of(libraries / name);
    EXPECT_GE(id.size(), 16);
    EXPECT_THAT(key, HasSubstr(name.filename().string() + " " + id));
  }
  EXPECT_THAT(key + value, Not(HasSubstr(libraries.parent_path().string())));
  EXPECT_THAT(key + value, Not(HasSubstr((fs::temp_directory_path() / "tenfold").string())));
}

TEST_F(DiskCache, ADamagedEntryIsRebuilt) {
  EXPECT_TRUE(computes());
  const fs::path entry = entries().at(0);
  fs::resize_file(entry, fs::file_size(entry) / 2);
  take_log();
  EXPECT_TRUE(computes());
  EXPECT_THAT(take_log(), testing::AllOf(HasSubstr("damaged"), compiled()));
  EXPECT_TRUE(computes());
  EXPECT_THAT(take_log(), Not(compiled()));
}

TEST_F(DiskCache, ALoadedKernelNeedsNothingOfItsFile) {
  EXPECT_TRUE(computes());
  clear_cache(Cache::Kernels);
  const auto f = jit([](const Tensor& x) { return x * 3.0 + 1; });
  // The log speaks between the check and the loading.
  std::atomic<bool> was_found = false;
  set_log_callback([&](std::string_view /*topic*/, std::string_view message) {
    if (message.ends_with("is found")) was_found = true;
    if (was_found) std::ofstream(entries().at(0)) << "garbage";
  });
  EXPECT_EQ(f(tensor({1.0, 2.0})).item<double>({1}), 7);
  EXPECT_TRUE(was_found);
  clear_disk_cache();
  EXPECT_EQ(f(tensor({1.0, 4.0})).item<double>({1}), 13);
}

TEST_F(DiskCache, AFolderThatCannotBeMadeCostsOnlySpeed) {
  std::ofstream(root() / "file") << "x";
  set_cache_dir(root() / "file" / "cache");
  EXPECT_TRUE(computes());
  EXPECT_THAT(take_log(), HasSubstr("nothing is written"));
}

TEST_F(DiskCache, WithNoRoomForAnyFileKernelsAreCompiledInMemory) {
  const pid_t child = start_child([&] {
    const rlimit none{0, 0};
    setrlimit(RLIMIT_FSIZE, &none);
    return computes() && take_log().find("in memory") != std::string::npos;
  });
  EXPECT_EQ(wait_for(child), 0);
}

TEST_F(DiskCache, AHostThatIgnoresOrReapsChildrenStillGetsItsKernelsKept) {
  const auto ignoring = [] { return signal(SIGCHLD, SIG_IGN) != SIG_ERR && computes(5); };
  const auto reaping = [] {
    std::thread([] {
      for (;;) {
        if (wait(nullptr) < 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    }).detach();
    return computes(7);
  };
  EXPECT_EQ(wait_for(start_child(ignoring)), 0);
  EXPECT_EQ(wait_for(start_child(reaping)), 0);
  EXPECT_EQ(entries().size(), 2);
}

TEST_F(DiskCache, WhatALinkerLeftUnfinishedIsNotKept) {
  // It ends well, as far as can be told, having written only the start of its output.
  std::ofstream(root() / "ld") << "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\n"
                                  "printf '\\177ELF' > \"$2\"\n";
  fs::permissions(root() / "ld", fs::perms::owner_all);
  EXPECT_EQ(
      wait_for(start_child([&] { return setenv("PATH", root().c_str(), 1) == 0 && computes(); })),
      0);
  EXPECT_EQ(disk_cache_statistics().entries, 0);
}

TEST_F(DiskCache, ProcessesMayCompileTheSameKernelsAtOnce) {
  std::vector<pid_t> children(3);
  for (pid_t& child : children) child = start_child([] { return computes(5) && computes(7); });
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
  EXPECT_TRUE(computes(5) && computes(7));
  EXPECT_THAT(take_log(), Not(compiled()));
}

TEST_F(DiskCache, AWriterThatIsKilledAtAnyMomentHarmsNoOne) {
  EXPECT_TRUE(computes());
  const std::pair<std::string, std::string> entry = key_and_value(entries().at(0));
  // So small that the writer is often evicting.
  set_disk_cache_limit(256 << 10);
  take_log();
  for (int moment = 0; moment < 60; ++moment) {
    const pid_t writer = start_child([&] {
      // The child counts its own time, since a busy machine may be slow to start it.
      std::thread([moment] {
        std::this_thread::sleep_for(std::chrono::microseconds(37 * moment));
        kill(getpid(), SIGKILL);
      }).detach();
      for (;;) store_on_disk(entry.first, entry.second);
      return false;
    });
    EXPECT_EQ(WTERMSIG(wait_for(writer)), SIGKILL);
    ASSERT_TRUE(computes()) << moment;
  }
  EXPECT_THAT(take_log(), Not(testing::AnyOf(HasSubstr("damaged"), compiled())));
}

}  // namespace
}  // namespace tenfold::tests
