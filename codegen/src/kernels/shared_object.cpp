#include "codegen/src/kernels/shared_object.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "codegen/src/kernels/library_identity.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/memory_library.h"
#include "runtime/src/files/paths.h"
#include "runtime/src/generated_calls/kernel_convention.h"
#include "runtime/src/threads/long_work.h"

namespace tenfold {
namespace {

namespace fs = std::filesystem;

/// A folder that only this user can enter, removed with all it holds. Its path is empty on failure.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    // LLVM ends the process if it cannot write its output, so a nearly full disk is not tried.
    constexpr std::uintmax_t room = 16 << 20;
    if (error || fs::space(parent, error).available < room) return;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < room) return;
    std::string name = inside(fs::absolute(parent, error), "tenfold-XXXXXX");
    if (mkdtemp(name.data()) != nullptr) path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    try {
      if (!path_.empty()) fs::remove_all(path_, ignored);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the folder is only litter.
    }
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Runs a program silently, with no shell. True if it is known to have failed. That is not known
/// if the host ignores SIGCHLD or reaps all children, but the program has then ended all the same.
bool fails(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return true;
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  // In a group of its own, so that Ctrl-C does not make it seem that there is no linker.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return true;

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return !WIFEXITED(status) || WEXITSTATUS(status) != 0;
}

}  // namespace

fs::path library_holding(const void* address) {
  const ForkDelay in_the_loader;
  Dl_info symbol{};
  void* library = nullptr;
  ensure(dladdr1(address, &symbol, &library, RTLD_DL_LINKMAP) != 0, "the library is loaded");
  // The name may be relative to a working directory that has changed; the origin is not.
  std::array<char, PATH_MAX> origin{};
  ensure(dlinfo(library, RTLD_DI_ORIGIN, origin.data()) == 0, "the library has a folder");
  return inside(origin.data(), fs::path(symbol.dli_fname).filename());
}

fs::path halide_backend_path() {
  return beside(library_holding(reinterpret_cast<const void*>(&fails)), "libtenfold_halide.so");
}

std::string link_library(const std::function<void(const std::string&)>& write_object) {
  const LongWork compiling;
  const TemporaryFolder folder;
  if (folder.path().empty()) {
    fail<UnsupportedError>(
        "machine code cannot be linked without a temporary folder with room; name one in TMPDIR");
  }
  const fs::path object = inside(folder.path(), "kernel.o");
  const fs::path library = inside(folder.path(), "kernel.so");
  write_object(object);
  const fs::path runtime = library_holding(reinterpret_cast<const void*>(&tenfold_parallel_for));
  // A linker fills in the build ID last, which shows that it finished even if its status is lost.
  if (fails({"ld", "-shared", "-Bsymbolic", "-z", "noexecstack", "--build-id", "-o", library,
             object, runtime}) ||
      build_id_of(library).empty()) {
    fail<UnsupportedError>(
        "machine code cannot be linked, since `ld` is not on PATH or has failed; install binutils");
  }
  return InputFile(library).read_all();
}

std::shared_ptr<void> load_library(std::string_view image) try {
  return load_library_from_memory(image);
} catch (const UnsupportedError& error) {
  if (const std::string_view reason = error.what();
      reason.find("undefined symbol") != reason.npos) {
    fail<InternalError>("jit: a generated kernel cannot be loaded: {}", reason);
  }
  const ForkDelay loading;
  const TemporaryFolder folder;
  if (folder.path().empty()) throw;
  // The loader takes a path that it has seen before for the same library.
  static std::atomic<std::uint64_t> loaded = 0;
  const fs::path path = inside(folder.path(), fmt::format("kernel{}.so", loaded++));
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU));
  void* const handle =
      file.write_all(image) ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (handle == nullptr) throw;
  return {handle, [](void* library) {
            const ForkDelay unloading;
            dlclose(library);
          }};
}

}  // namespace tenfold
