#include "schedules/src/memory/overwrites.h"

#include <algorithm>

namespace tenfold {

Overwrites::Overwrites(std::span<const BufferUse> steps, std::span<const Buffer> buffers,
                       std::span<const BufferId> host)
    : last_read_(buffers.size(), -1),
      first_write_(buffers.size(), static_cast<int>(steps.size())),
      sources_(buffers.size()) {
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const BufferId read : steps[step].reads) last_read_[read] = step;
    for (const BufferId written : steps[step].writes) {
      first_write_[host[written]] = std::min(first_write_[host[written]], step);
    }
    for (const auto [read, written] : steps[step].reusable) {
      if (first_write_[host[written]] == step && buffers[read].home == Buffer::Home::Argument &&
          are_alike(buffers[read], buffers[written])) {
        sources_[host[written]].push_back(read);
      }
    }
  }
}

bool Overwrites::allows(BufferId argument, BufferId result) const {
  if (last_read_[argument] != first_write_[result])
    return last_read_[argument] < first_write_[result];
  return std::ranges::find(sources_[result], argument) != sources_[result].end();
}

}  // namespace tenfold
