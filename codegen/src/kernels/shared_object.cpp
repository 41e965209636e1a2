#include "codegen/src/kernels/shared_object.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/generated_calls/kernel_convention.h"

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
    if (error || fs::space(parent, error).available < (std::uintmax_t{16} << 20)) return;
    std::string name = fs::absolute(parent, error) / "tenfold-XXXXXX";
    if (mkdtemp(name.data()) != nullptr) path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    if (!path_.empty()) fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Runs a program silently, with no shell.
bool succeeds(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return false;
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return false;

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

fs::path library_holding(const void* address) {
  Dl_info symbol{};
  void* library = nullptr;
  ensure(dladdr1(address, &symbol, &library, RTLD_DL_LINKMAP) != 0, "the library is loaded");
  // The name may be relative to a working directory that has changed; the origin is not.
  std::array<char, PATH_MAX> origin{};
  ensure(dlinfo(library, RTLD_DI_ORIGIN, origin.data()) == 0, "the library has a folder");
  return origin.data() / fs::path(symbol.dli_fname).filename();
}

std::shared_ptr<void> link_and_load(const std::function<void(const std::string&)>& write_object) {
  const TemporaryFolder folder;
  if (folder.path().empty()) return nullptr;
  // The loader takes a path that it has seen before for the same library.
  static std::atomic<std::uint64_t> linked = 0;
  const fs::path object = folder.path() / "kernel.o";
  const fs::path library = folder.path() / fmt::format("kernel{}.so", linked++);
  write_object(object);
  const fs::path runtime = library_holding(reinterpret_cast<const void*>(&tenfold_parallel_for));
  if (!succeeds(
          {"ld", "-shared", "-Bsymbolic", "-z", "noexecstack", "-o", library, object, runtime})) {
    return nullptr;
  }
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return {handle, dlclose};
  if (const std::string_view reason = dlerror(); reason.find("undefined symbol") != reason.npos) {
    fail<InternalError>("jit: a generated kernel cannot be loaded: {}", reason);
  }
  return nullptr;
}

}  // namespace tenfold
