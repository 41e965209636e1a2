// Loads, uses and unloads the plugin that it is given, twice. It does not link Tenfold itself.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace {

int complain(const char* text) {
  std::fprintf(stderr, "%s\n", text);
  return 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return complain("usage: plugin_host PLUGIN");
  for (int round = 0; round < 2; ++round) {
    void* const plugin = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == nullptr) return complain(dlerror());
    if (!reinterpret_cast<bool (*)()>(dlsym(plugin, "plugin_works"))()) {
      return complain("the plugin's result is wrong");
    }
    dlclose(plugin);
    if (dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) {
      return complain("the plugin is still loaded");
    }
  }
  // Its handlers of a fork and of the exit must have outlived the plugin.
  if (fork() == 0) return 0;
  int status = -1;
  wait(&status);
  return status == 0 ? 0 : complain("a child did not exit cleanly");
}
