#include "schedules/src/memory/arena.h"

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "runtime/src/memory/storage.h"

namespace tenfold {
namespace {

/// Hands out ranges of an arena that grows as it must, choosing the smallest gap that fits.
class RangeAllocator {
 public:
  std::int64_t size() const { return size_; }

  std::int64_t take(std::int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [length, offset] = *fit;
      remove(gaps_.find(offset));
      if (length > bytes) insert(offset + bytes, length - bytes);
      return offset;
    }
    std::int64_t offset = size_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_) {
      offset = gaps_.rbegin()->first;
      remove(std::prev(gaps_.end()));
    }
    size_ = (Dim(offset) + bytes).value();
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    if (const auto next = gaps_.find(offset + bytes); next != gaps_.end()) {
      bytes += next->second;
      remove(next);
    }
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      if (--before; before->first + before->second == offset) {
        offset = before->first;
        bytes += before->second;
        remove(before);
      }
    }
    insert(offset, bytes);
  }

 private:
  using Gaps = std::map<std::int64_t, std::int64_t>;

  void insert(std::int64_t offset, std::int64_t bytes) {
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  void remove(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    gaps_.erase(gap);
  }

  Gaps gaps_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t size_ = 0;
};

std::int64_t padded_bytes(const Buffer& buffer) {
  constexpr std::int64_t line = Storage::alignment;
  const std::int64_t lines = std::max<std::int64_t>((byte_count(buffer.type) - 1) / line + 1, 1);
  // Streams that start a multiple of a page apart would compete for the same cache sets.
  return (Dim(lines >= 1024 && lines % 64 == 0 ? lines + 9 : lines) * line).value();
}

std::vector<int> last_uses(std::span<const BufferUse> steps, const std::vector<BufferId>& host) {
  std::vector<int> last(host.size(), -1);
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const BufferId buffer : steps[step].reads) last[host[buffer]] = step;
    for (const BufferId buffer : steps[step].writes) last[host[buffer]] = step;
  }
  return last;
}

/// Goes backwards, so that a whole chain of updates can end up in the memory of a result.
std::vector<BufferId> choose_hosts(std::span<const BufferUse> steps,
                                   std::span<const Buffer> buffers) {
  std::vector<BufferId> host(buffers.size());
  std::iota(host.begin(), host.end(), 0);
  const std::vector<int> last = last_uses(steps, host);
  std::vector<bool> has_guest(buffers.size());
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

}  // namespace

ArenaPlan plan_arena(std::span<const BufferUse> steps, std::span<const Buffer> buffers) {
  ArenaPlan plan{choose_hosts(steps, buffers), std::vector<std::int64_t>(buffers.size(), -1)};
  const std::vector<int> last = last_uses(steps, plan.host);
  std::vector<std::vector<BufferId>> ending(steps.size());
  RangeAllocator allocator;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const BufferId written : steps[step].writes) {
      const BufferId buffer = plan.host[written];
      if (buffers[buffer].home != Buffer::Home::Arena || plan.offsets[buffer] >= 0) continue;
      plan.offsets[buffer] = allocator.take(padded_bytes(buffers[buffer]));
      ending[last[buffer]].push_back(buffer);
    }
    for (const BufferId buffer : ending[step]) {
      allocator.give_back(plan.offsets[buffer], padded_bytes(buffers[buffer]));
    }
  }
  plan.bytes = allocator.size();
  return plan;
}

}  // namespace tenfold
