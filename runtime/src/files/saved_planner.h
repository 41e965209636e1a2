#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/src/gpu/planner.h"

namespace tenfold::gpu {

/// Works by their requests, which are records that hold no address and no target.
using PlannedWorks = std::map<std::string, Work>;

/// Answers from a table, so that a saved program links with no compiler. It is by request and not
/// by order, so a later release may link in another way. What is not there goes to `compiler()`.
class SavedPlanner final : public Planner {
 public:
  using Functions = std::unordered_map<CodeRef, FunctionRef>;

  /// `functions` are on the device that the program runs on.
  SavedPlanner(PlannedWorks works, Functions functions)
      : works_(std::move(works)), functions_(std::move(functions)) {}
  /// Has no answers, and adds those that the compiler gives to `record`. It is for one thread.
  explicit SavedPlanner(PlannedWorks& record) : record_(&record) {}

  Work plan_primitive(const PrimitiveUse& use, const Target& target) const override;
  Work plan_copy(const ArrayRef& source, const ArrayRef& destination,
                 const Target& target) const override;
  Work plan_swap(std::int64_t bytes, const Target& target) const override;
  Launch plan_byte_copy(const ByteCopy& copy, const Target& target) const override;
  std::vector<FunctionRef> load(std::span<const CodeRef> codes, Device device) const override;

 private:
  Work answer(const std::string& request, const std::function<Work()>& plan) const;

  PlannedWorks works_;
  Functions functions_;
  PlannedWorks* record_ = nullptr;
};

}  // namespace tenfold::gpu
