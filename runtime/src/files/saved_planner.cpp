#include "runtime/src/files/saved_planner.h"

#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/gpu_records.h"
#include "runtime/src/files/op_records.h"
#include "runtime/src/files/value_records.h"

namespace tenfold::gpu {
namespace {

struct Outline {
  DType dtype = {};
  Shape shape = {};
  Strides strides = {};

  static Outline of(const ArrayRef& array) { return {array.dtype, array.shape, array.strides}; }
};

void transcribe(Archive& archive, Outline& outline) {
  archive.field(1, outline.dtype);
  archive.field(2, outline.shape);
  archive.field(3, outline.strides);
  archive.end();
}

template <class... Parts>
std::string request(std::string kind, Parts... parts) {
  Pool unused;
  Archive archive(unused);
  transcribe(archive, kind);
  (transcribe(archive, parts), ...);
  return archive.take();
}

}  // namespace

Work SavedPlanner::answer(const std::string& request, const std::function<Work()>& plan) const {
  if (const auto known = works_.find(request); known != works_.end()) return known->second;
  Work work = plan();
  if (record_ != nullptr) record_->emplace(request, work);
  return work;
}

Work SavedPlanner::plan_primitive(const PrimitiveUse& use, const Target& target) const {
  ensure(use.immediates == 0, "the operands of a step lie on the GPU");
  Op op = use.op;
  Attributes attributes = use.attributes;
  std::vector<Outline> operands;
  for (const ArrayRef& operand : use.operands) operands.push_back(Outline::of(operand));
  return answer(
      request("primitive", SavedOp{op, attributes}, std::move(operands), Outline::of(use.result)),
      [&] { return Planner::plan_primitive(use, target); });
}

Work SavedPlanner::plan_copy(const ArrayRef& source, const ArrayRef& destination,
                             const Target& target) const {
  return answer(request("copy", Outline::of(source), Outline::of(destination)),
                [&] { return Planner::plan_copy(source, destination, target); });
}

Work SavedPlanner::plan_swap(std::int64_t bytes, const Target& target) const {
  return answer(request("swap", bytes), [&] { return Planner::plan_swap(bytes, target); });
}

Launch SavedPlanner::plan_byte_copy(const ByteCopy& copy, const Target& target) const {
  const Work work = answer(request("byte_copy", copy),
                           [&] { return Work{{Planner::plan_byte_copy(copy, target)}}; });
  return std::get<Launch>(work.commands.at(0));
}

std::vector<FunctionRef> SavedPlanner::load(std::span<const CodeRef> codes, Device device) const {
  std::vector<CodeRef> missing;
  for (const CodeRef& code : codes) {
    if (!functions_.contains(code)) missing.push_back(code);
  }
  std::vector<FunctionRef> compiled;
  if (!missing.empty()) compiled = Planner::load(missing, device);
  auto next = compiled.begin();
  std::vector<FunctionRef> functions;
  functions.reserve(codes.size());
  for (const CodeRef& code : codes) {
    const auto saved = functions_.find(code);
    functions.push_back(saved != functions_.end() ? saved->second : *next++);
  }
  return functions;
}

}  // namespace tenfold::gpu
