#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/src/jit/call_signature.h"
#include "codegen/src/jit/runner.h"
#include "runtime/src/core/lru_cache.h"
#include "runtime/src/executable/size_binding.h"

namespace tenfold {

/// One trace of a jitted function, ready to run. Any thread may use it.
class KeptTrace {
 public:
  /// The graph captures nothing. `donated` has numbers of its inputs, ascending.
  KeptTrace(TracedCall traced, bool in_background, std::vector<int> donated);

  const Graph& graph() const { return static_cast<const JitCall&>(*call_).body(); }
  /// An estimate that allows for the executables.
  std::size_t bytes() const { return bytes_; }

  bool is_guarded() const { return !graph().constraints.empty(); }
  /// Whether operands of its ranks and static extents meet its constraints.
  bool accepts(std::span<const Tensor> operands) const;
  /// For operands that it does not accept.
  std::string objection(std::span<const Tensor> operands) const;

  /// Under a transform, too. If it runs them directly, it moves from the donated operands.
  detail::FlatResult run(std::span<Tensor> operands) const;

 private:
  /// A JitCall.
  CallRef call_;
  std::shared_ptr<const void> structure_;
  std::size_t bytes_;
  std::optional<SizeBinding> binding_;
  /// Transforms may keep their operands, so the call has a runner of its own, which donates none.
  std::unique_ptr<Runner> donating_;
};

using TraceRef = std::shared_ptr<const KeptTrace>;

/// The traces under one key, which differ in their constraints. It never changes.
class TraceFamily {
 public:
  explicit TraceFamily(std::vector<TraceRef> traces);

  /// The oldest comes first.
  const std::vector<TraceRef>& traces() const { return traces_; }

  /// The first that accepts the arguments, or null.
  const KeptTrace* choose(std::span<const Tensor> arguments) const {
    return is_unguarded_ ? traces_.front().get() : choose_by_sizes(arguments);
  }

 private:
  const KeptTrace* choose_by_sizes(std::span<const Tensor> arguments) const;

  std::vector<TraceRef> traces_;
  bool is_unguarded_;
  /// By the extents of the arguments.
  mutable std::optional<LruCache<const KeptTrace* const>> choices_;
};

}  // namespace tenfold
