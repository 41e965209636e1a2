#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// A load or an output. Neighbouring threads should touch neighbouring elements of the large ones.
struct Traffic {
  LoopIndex index;
  /// The load, or -1 for an output, and the value that a gather adds to the index, or -1.
  ValueId load = -1;
  ValueId shift = -1;
  int item_bytes = 0;
  double bytes = 0;
  /// The loop along which its elements are closest, or -1.
  int nearest_loop = -1;
};

/// The largest comes first.
std::vector<Traffic> find_traffic(const Kernel& kernel);

/// With the loop along which most bytes are closest first.
LoopList in_memory_order(LoopSet loops, const std::vector<Traffic>& traffic);

/// True if some array is indexed by all of these loops, which thus seldom have more iterations than
/// memory has room for.
bool is_within_an_array(const Kernel& kernel, LoopSet loops);

/// A size that is 0 where each run of `lanes` iterations of `loop` reaches consecutive elements,
/// from one whose index is a multiple of `lanes`. Nothing if that is not so even at round sizes.
std::optional<Dim> pack_misfit(const Kernel& kernel, const LoopIndex& index, ValueId shift,
                               int loop, int lanes);

struct PackChoice {
  int lanes = 1;
  /// 0 at the sizes where the packs are aligned.
  Dim misfit = 0;
};

/// The lanes that give the large arrays whole packs along `loop`, if their indexes allow it.
PackChoice find_packs(const Kernel& kernel, const std::vector<Traffic>& traffic, int loop);

}  // namespace tenfold::gpu
