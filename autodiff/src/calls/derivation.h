#pragma once

#include <string>

#include "autodiff/src/batching/batch_axis.h"
#include "autodiff/src/mask.h"

// The keys under which a call keeps what is derived from it.

namespace tenfold {

/// The first byte of a key of `GraphCall::derived`.
enum class Derivation : char {
  Forward = 'f',
  Reverse = 'r',
  Batched = 'b',
  Selection = 's',
  Expansion = 'e',
  DerivativeReach = 'd',
  BatchReach = 'm',
  HoldsWhile = 'w',
  TotalSources = 't',
  WithTotals = 'a',
  AtSizes = 'z',
};

std::string key_of(Derivation derivation, const Mask& mask = {},
                   const BatchAxis& axis = {0, cpu()});

}  // namespace tenfold
