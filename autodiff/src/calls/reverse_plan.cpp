#include "autodiff/src/calls/reverse_plan.h"

#include <cstddef>
#include <string>
#include <utility>

#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/symbolic_jit.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/lru_cache.h"

namespace tenfold {
namespace {

/// A plan with the backward passes that have been derived from it, which suit its residuals alone.
class KeptPlan {
 public:
  explicit KeptPlan(ReversePlan plan) : plan_(std::move(plan)) {}

  const ReversePlan& plan() const { return plan_; }

  std::shared_ptr<const Backward> backward(const Mask& given) const {
    std::string key(given.begin(), given.end());
    if (auto found = backwards_->find(key)) return found;
    auto made = std::make_shared<const Backward>(plan_.derive_backward(given));
    backwards_->insert(std::move(key), made, made->bytes);
    return made;
  }

  friend std::size_t held_bytes(const KeptPlan& kept) {
    return held_bytes(kept.plan_.forward) + held_bytes(kept.plan_.places) + kept.plan_.bytes;
  }

 private:
  ReversePlan plan_;
  std::unique_ptr<LruCache<const Backward>> backwards_ =
      std::make_unique<LruCache<const Backward>>(Cache::Derivatives);
};

}  // namespace

Linearised follow_plan(const GraphCall& call, const ReverseRequest& request,
                       const std::function<ReversePlan()>& make_plan) {
  const std::shared_ptr<const KeptPlan> kept = call.derived(
      key_of(Derivation::Reverse, request.wanted), [&] { return KeptPlan(make_plan()); });
  const ReversePlan& plan = kept->plan();
  if (!plan.conditions.empty()) {
    const Substitution sizes = sizes_for(call.graphs()[0], request.operands);
    if (!all_hold(plan.conditions, sizes)) {
      const CallRef exact = at_sizes(static_cast<const JitCall&>(call), sizes);
      return transform_call(
          ReverseRequest{exact, request.operands, request.wanted, request.linear});
    }
  }
  const std::size_t operands = request.operands.size();
  Tensors results = bind_call(plan.forward ? plan.forward : request.self, request.operands);
  Tensors residuals;
  residuals.reserve(plan.places.size());
  for (const std::size_t place : plan.places) {
    residuals.push_back(place < operands ? request.operands[place] : results[place - operands]);
  }
  results.resize(plan.active.size());
  return {std::move(results), plan.active,
          [kept, operands, residuals = std::move(residuals)](std::span<const Tensor> cotangents) {
            const Mask given = both(present(cotangents), kept->plan().active);
            if (!given.contains(true)) return Tensors(operands);
            return kept->backward(given)->run(residuals, picked(cotangents, given));
          }};
}

Backward backward_by(CallRef call, Mask reached) {
  const std::size_t bytes = held_bytes(call);
  auto run = [call = std::move(call), reached = std::move(reached)](Tensors operands,
                                                                    std::span<const Tensor> given) {
    if (!reached.contains(true)) return Tensors(reached.size());
    append(operands, given);
    return spread(bind_call(call, operands), reached);
  };
  return {std::move(run), bytes};
}

}  // namespace tenfold
