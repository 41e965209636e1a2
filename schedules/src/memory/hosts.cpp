#include "schedules/src/memory/hosts.h"

#include <numeric>

namespace tenfold {

std::vector<BufferId> choose_hosts(std::span<const BufferUse> steps,
                                   std::span<const Buffer> buffers) {
  std::vector<int> last(buffers.size(), -1);
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const BufferId buffer : steps[step].reads) last[buffer] = step;
    for (const BufferId buffer : steps[step].writes) last[buffer] = step;
  }
  std::vector<BufferId> host(buffers.size());
  std::iota(host.begin(), host.end(), 0);
  std::vector<bool> has_guest(buffers.size());
  // Going backwards, a whole chain of updates can end up in the memory of a result.
  for (int step = static_cast<int>(steps.size()) - 1; step >= 0; --step) {
    for (const auto [old, result] : steps[step].reusable) {
      if (buffers[old].home == Buffer::Home::Arena && last[old] == step && host[old] == old &&
          !has_guest[result] && are_alike(buffers[old], buffers[result])) {
        host[old] = host[result];
        has_guest[result] = true;
      }
    }
  }
  return host;
}

}  // namespace tenfold
