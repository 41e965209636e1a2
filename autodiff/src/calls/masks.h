#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "autodiff/src/mask.h"
#include "runtime/src/primitives/call.h"

// Lists of operands and results, and masks of the same length that choose among them.

namespace tenfold {

Mask either(Mask a, const Mask& b);
Mask both(Mask a, const Mask& b);
/// The flags from `first` up to `last`, or to the end.
Mask part(const Mask& mask, std::size_t first, std::size_t last);
Mask part(const Mask& mask, std::size_t first);
int count_of(const Mask& mask);

/// The items whose flags are set.
template <class Items>
auto picked(const Items& items, const Mask& mask) {
  std::vector<typename Items::value_type> chosen;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) chosen.push_back(items[i]);
  }
  return chosen;
}

/// Undoes `picked`, leaving the other tensors undefined.
Tensors spread(std::span<const Tensor> chosen, const Mask& mask);

template <class T, class Items>
void append(std::vector<T>& list, const Items& items) {
  list.insert(list.end(), items.begin(), items.end());
}

}  // namespace tenfold
