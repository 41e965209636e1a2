#include "autodiff/src/calls/derivation.h"

namespace tenfold {

std::string key_of(Derivation derivation, const Mask& mask, const BatchAxis& axis) {
  std::string key(1, static_cast<char>(derivation));
  key.append(mask.begin(), mask.end());
  key += std::to_string(axis.size.bits());
  if (!axis.home.is_cpu()) key += to_string(axis.home);
  return key;
}

}  // namespace tenfold
