#include "schedules/src/kernel/stages.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace tenfold {
namespace {

using Kind = KernelValue::Kind;

/// From this cost on, a store and a load in cache are cheaper than computing a value again.
constexpr int worth_keeping = 8;

class StageFinder {
 public:
  StageFinder(const Kernel& kernel, const std::vector<ValueId>& kept)
      : kernel_(kernel),
        kept_(kept),
        depth_(kernel.size()),
        cost_(kernel.size()),
        readers_(kernel.size()) {
    for (ValueId id = 0; id < kernel.size(); ++id) measure(id);
  }

  std::vector<Stage> run() && {
    for (int output = 0; output < std::ssize(kernel_.outputs); ++output) add_output(output);
    for (ValueId id = kernel_.size() - 1; id >= 0; --id) place(id);
    for (Stage& stage : stages_) std::ranges::reverse(stage.body);
    std::ranges::stable_sort(stages_, {}, [&](const Stage& stage) {
      return std::tuple(stage.kind == Stage::Kind::Output, depth_[stage.results[0]],
                        stage.kind != Stage::Kind::Reduction, stage.results[0]);
    });
    return std::move(stages_);
  }

 private:
  void measure(ValueId id) {
    const KernelValue& value = kernel_.values[id];
    const bool reduces = value.kind == Kind::Reduce;
    int cost = cost_of(kernel_, value);
    for (const ValueId operand : value.operands) {
      depth_[id] = std::max(depth_[id], depth_[operand] + (reduces ? 1 : 0));
      if (kernel_.values[operand].loops == value.loops) cost += cost_[operand];
    }
    cost_[id] = reduces ? 0 : std::min(cost, worth_keeping);
  }

  /// The first stage that `matches`, or else `fresh`, newly added.
  template <class Predicate>
  int stage_like(Stage fresh, Predicate matches) {
    for (int stage = 0; stage < std::ssize(stages_); ++stage) {
      if (stages_[stage].kind == fresh.kind && matches(stages_[stage])) return stage;
    }
    stages_.push_back(std::move(fresh));
    return static_cast<int>(stages_.size()) - 1;
  }

  void add_output(int number) {
    const KernelOutput& output = kernel_.outputs[number];
    const int stage = stage_like({Stage::Kind::Output, output.index.loops()}, [&](const Stage& s) {
      return kernel_.outputs[s.outputs[0]].index == output.index;
    });
    stages_[stage].results.push_back(output.value);
    stages_[stage].outputs.push_back(number);
    readers_[output.value].insert(stage);
  }

  void place(ValueId id) {
    const KernelValue& value = kernel_.values[id];
    std::set<int> homes = readers_[id];
    if (homes.empty()) return;
    const bool reduces = value.kind == Kind::Reduce;
    const bool repeated = homes.size() > 1 || stages_[*homes.begin()].scope() != value.loops;
    if (reduces || std::ranges::count(kept_, id) != 0 || (repeated && cost_[id] >= worth_keeping)) {
      for (const int reader : homes) stages_[reader].taken.push_back(id);
      const Stage::Kind kind = reduces ? Stage::Kind::Reduction : Stage::Kind::Temporary;
      // Reductions of equal depth cannot depend on each other.
      const int stage = stage_like({kind, value.loops, value.reduced}, [&](const Stage& s) {
        return reduces && s.loops == value.loops && s.reduced == value.reduced &&
               depth_[s.results[0]] == depth_[id];
      });
      stages_[stage].results.push_back(id);
      homes = {stage};
    }
    for (const int stage : homes) {
      if (!reduces) stages_[stage].body.push_back(id);
      for (const ValueId operand : value.operands) readers_[operand].insert(stage);
    }
  }

  const Kernel& kernel_;
  const std::vector<ValueId>& kept_;
  /// The most reductions on a path to each value.
  std::vector<int> depth_;
  std::vector<int> cost_;
  std::vector<std::set<int>> readers_;
  std::vector<Stage> stages_;
};

}  // namespace

std::vector<Stage> find_stages(const Kernel& kernel, const std::vector<ValueId>& kept) {
  return StageFinder(kernel, kept).run();
}

}  // namespace tenfold
