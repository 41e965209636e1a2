#include "autodiff/src/calls/masks.h"

#include <algorithm>
#include <functional>

namespace tenfold {

Mask either(Mask a, const Mask& b) {
  std::ranges::transform(a, b, a.begin(), std::logical_or());
  return a;
}

Mask both(Mask a, const Mask& b) {
  std::ranges::transform(a, b, a.begin(), std::logical_and());
  return a;
}

Mask part(const Mask& mask, std::size_t first, std::size_t last) {
  Mask flags;
  flags.append(mask.begin() + first, mask.begin() + last);
  return flags;
}

Mask part(const Mask& mask, std::size_t first) { return part(mask, first, mask.size()); }

int count_of(const Mask& mask) { return static_cast<int>(std::ranges::count(mask, true)); }

Tensors spread(std::span<const Tensor> chosen, const Mask& mask) {
  Tensors all(mask.size());
  auto next = chosen.begin();
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) all[i] = *next++;
  }
  return all;
}

}  // namespace tenfold
