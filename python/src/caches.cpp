#include "tenfold/caches.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/autotuning.h"
#include "tenfold/disk_cache.h"
#include "tenfold/error.h"

namespace tenfold::python {
namespace {

using Folder = std::optional<std::filesystem::path>;

std::vector<std::string_view> cache_names() {
  std::vector<std::string_view> names;
  for (const Cache cache : all_caches()) names.push_back(name(cache));
  return names;
}

Cache cache_named(const std::string& op, const std::string& wanted) {
  std::string known;
  for (const Cache cache : all_caches()) {
    if (name(cache) == wanted) return cache;
    known.append(known.empty() ? "" : ", ").append(name(cache));
  }
  throw ArgumentError(op + ": there is no cache '" + wanted + "'; there are " + known);
}

void bind_memory_caches(nb::module_& module) {
  module.def("all_caches", cache_names, "The names of the caches in memory.");
  module.def("cache_statistics", unlocked(+[](const std::optional<std::string>& cache) {
               return cache ? cache_statistics(cache_named("cache_statistics", *cache))
                            : cache_statistics();
             }),
             "cache"_a = nb::none(),
             "The size and use of a cache in memory, or the sums over all.");
  module.def("set_cache_limit", unlocked(+[](const std::string& cache, std::size_t bytes) {
               set_cache_limit(cache_named("set_cache_limit", cache), bytes);
             }),
             "cache"_a, "bytes"_a, "Limits a cache in memory.");
  module.def("clear_cache", unlocked(+[](const std::string& cache) {
               clear_cache(cache_named("clear_cache", cache));
             }),
             "cache"_a, "Empties a cache in memory.");
  module.def("set_cache_limits", unlocked(set_cache_limits), "bytes"_a,
             "Gives every cache in memory this limit.");
  module.def("clear_caches", unlocked(clear_caches), "Empties every cache in memory.");
}

void bind_disk_cache(nb::module_& module) {
  module.def("cache_dir", unlocked(+[] {
               const std::filesystem::path folder = cache_dir();
               return folder.empty() ? Folder() : folder;
             }),
             "The folder of the disk cache, or None if it is off. It starts as TENFOLD_CACHE_DIR,\n"
             "else as `tenfold` in XDG_CACHE_HOME or in ~/.cache.");
  module.def("set_cache_dir",
             unlocked(+[](const Folder& folder) { set_cache_dir(folder.value_or("")); }),
             "folder"_a.none(), "Moves the disk cache, or with None turns it off.");
  module.def(
      "autotuning", autotuning,
      "Whether the compiler times a few schedules for each large kernel, and keeps the fastest\n"
      "in the disk cache. It starts as true if TENFOLD_AUTOTUNE is 1.");
  module.def("set_autotuning", set_autotuning, "on"_a,
             "Turns the autotuner on or off. What has been compiled stays as it is.");
  module.def("disk_cache_statistics", unlocked(disk_cache_statistics),
             "The folder's entries and bytes, and this process's use of them.");
  module.def("set_disk_cache_limit", unlocked(set_disk_cache_limit), "bytes"_a,
             "The limit that this process keeps the disk cache to.");
  module.def("clear_disk_cache", unlocked(clear_disk_cache),
             "Removes the disk cache's entries, and no other file.");
}

}  // namespace

void bind_caches(nb::module_& module) {
  bind_memory_caches(module);
  bind_disk_cache(module);
}

}  // namespace tenfold::python
