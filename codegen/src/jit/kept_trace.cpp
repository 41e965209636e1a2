#include "codegen/src/jit/kept_trace.h"

#include <algorithm>
#include <utility>

#include "graph/src/ir/footprint.h"
#include "graph/src/sizes/with_sizes.h"

namespace tenfold {

KeptTrace::KeptTrace(TracedCall traced, bool in_background, std::vector<int> donated)
    : call_(std::make_shared<JitCall>(std::move(traced.graph), jit_compiler(in_background))),
      structure_(std::move(traced.structure)),
      bytes_(held_bytes(graph()) + 3 * sizeof(Node) * graph().nodes.size()) {
  if (is_guarded()) binding_.emplace(input_types(graph()), graph().constraints, "jit");
  if (!donated.empty()) {
    donating_ = std::make_unique<Runner>(graph(), in_background, std::move(donated));
  }
}

bool KeptTrace::accepts(std::span<const Tensor> operands) const {
  return !binding_ || binding_->accepts(operands);
}

std::string KeptTrace::objection(std::span<const Tensor> operands) const {
  try {
    binding_->bind(operands);
  } catch (const ShapeError& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(message.find(' ') + 1));
  }
  return {};
}

detail::FlatResult KeptTrace::run(std::span<Tensor> operands) const {
  const Interpreter* const interpreter = active_interpreter();
  if (interpreter == nullptr && donating_ && std::ranges::none_of(operands, is_captured)) {
    return {donating_->run_donating(operands), structure_};
  }
  // Transforms do better on the ops themselves, if those are going to be compiled anyway.
  const bool inlined = interpreter != nullptr && interpreter->is_staging();
  return {inlined ? replay_with_sizes(graph(), operands) : bind_call(call_, operands), structure_};
}

TraceFamily::TraceFamily(std::vector<TraceRef> traces)
    : traces_(std::move(traces)), is_unguarded_(!traces_.empty() && !traces_[0]->is_guarded()) {
  if (!is_unguarded_) choices_.emplace(Cache::Specialisations, std::size_t{1} << 20);
}

const KeptTrace* TraceFamily::choose_by_sizes(std::span<const Tensor> arguments) const {
  InlineVector<Dim> extents;
  for (const Tensor& x : arguments) {
    for (const Dim extent : type_of(x).shape) extents.push_back(extent);
  }
  const std::string_view key(reinterpret_cast<const char*>(extents.data()),
                             extents.size() * sizeof(Dim));
  if (const auto known = choices_->find(key)) return *known;
  const auto found =
      std::ranges::find_if(traces_, [&](const TraceRef& any) { return any->accepts(arguments); });
  const KeptTrace* const chosen = found == traces_.end() ? nullptr : found->get();
  choices_->insert(std::string(key), std::make_shared<const KeptTrace* const>(chosen),
                   sizeof(void*));
  return chosen;
}

}  // namespace tenfold
