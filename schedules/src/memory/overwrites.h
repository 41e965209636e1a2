#pragma once

#include <span>
#include <vector>

#include "schedules/src/memory/buffer_uses.h"

namespace tenfold {

/// Which arguments of a planned block could share their memory with which of its results.
class Overwrites {
 public:
  /// `host` is what `choose_hosts` gives.
  Overwrites(std::span<const BufferUse> steps, std::span<const Buffer> buffers,
             std::span<const BufferId> host);

  /// True if the block is done with the argument before it writes to the result's memory, or the
  /// step that does both can work in place. The two must be dense and of one size.
  bool allows(BufferId argument, BufferId result) const;

  /// The arguments that the first step to write to a result's memory could update in place.
  const std::vector<BufferId>& sources(BufferId result) const { return sources_[result]; }

 private:
  std::vector<int> last_read_;
  std::vector<int> first_write_;
  std::vector<std::vector<BufferId>> sources_;
};

}  // namespace tenfold
