#include "tenfold/settings.h"

#include <cstddef>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/module.h"
#include "tenfold/gpu.h"

namespace tenfold::python {
namespace {

void bind_buffer_cache(nb::module_& module) {
  const auto device = "device"_a = nb::none();
  module.def("buffer_cache_statistics",
             unlocked(+[](Device on) { return buffer_cache_statistics(on); }), device,
             "The size and use of the cache of freed buffers, by default the CPU's.");
  module.def("set_buffer_cache_limit",
             unlocked(+[](std::size_t bytes, Device on) { set_buffer_cache_limit(bytes, on); }),
             "bytes"_a, device, "Limits the cache of freed buffers, by default the CPU's.");
  module.def("clear_buffer_cache", unlocked(+[](Device on) { clear_buffer_cache(on); }), device,
             "Empties the cache of freed buffers, by default the CPU's.");
}

nb::str describe(const CacheStatistics& cache) {
  return nb::str(
             "CacheStatistics(entries={}, bytes={}, limit_bytes={}, hits={}, misses={}, "
             "evictions={})")
      .format(cache.entries, cache.bytes, cache.limit_bytes, cache.hits, cache.misses,
              cache.evictions);
}

}  // namespace

void bind_settings(nb::module_& module) {
  module.def("num_threads", unlocked(num_threads),
             "The number of threads that work may use. It starts as TENFOLD_NUM_THREADS, else\n"
             "OMP_NUM_THREADS, else the CPUs that the process may run on.");
  module.def("set_num_threads", unlocked(set_num_threads), "count"_a,
             "Sets the number of threads that work may use, the caller's included.");

  nb::class_<CacheStatistics>(module, "CacheStatistics", "What every cache reports.")
      .def_ro("entries", &CacheStatistics::entries)
      .def_ro("bytes", &CacheStatistics::bytes)
      .def_ro("limit_bytes", &CacheStatistics::limit_bytes)
      .def_ro("hits", &CacheStatistics::hits)
      .def_ro("misses", &CacheStatistics::misses)
      .def_ro("evictions", &CacheStatistics::evictions)
      .def("__repr__", describe);

  bind_buffer_cache(module);
}

}  // namespace tenfold::python
