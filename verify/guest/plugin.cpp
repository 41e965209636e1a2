// A plugin with tensors, a jitted function and a parallel-for of its own, which `dlclose` unloads.

#include <functional>

#include "tenfold/creation.h"
#include "tenfold/jit.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/threads.h"

namespace {

namespace tn = tenfold;

const tn::Tensor weights = tn::full({1 << 20}, 2.0);
const auto total = tn::jit([](const tn::Tensor& x) { return tn::sum(x * weights); });

}  // namespace

extern "C" [[gnu::visibility("default")]] bool plugin_works() {
  tn::set_num_threads(2);
  const bool on_the_pool = total(weights).item<double>() == 1 << 22;
  const tn::ThreadScope scope(2, [](int count, const std::function<void(int)>& task) {
    for (int i = 0; i < count; ++i) task(i);
  });
  return on_the_pool && total(weights + 1).item<double>() == 6 << 20;
}
