#include "schedules/src/call_steps.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "graph/src/passes/control_flow/signature.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// The layout of an array as a nested block sees it, from its lowest element, so that no index in a
/// kernel is negative. Strides that make no difference are those of a dense array.
DimLayout inner_layout(const BufferView& view) {
  DimLayout layout = DimLayout::dense(view.shape);
  if (is_contiguous(view.shape, view.layout)) return layout;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    layout.strides[axis] = view.layout.strides[axis];
    layout.offset = layout.offset - minimum(layout.strides[axis], 0) * (view.shape[axis] - 1);
  }
  return layout;
}

class CallDrafter {
 public:
  CallDrafter(const CallSite& site, Draft& draft, Planner& planner)
      : site_(site), draft_(draft), planner_(planner), summary_{{site.node}} {
    for (const BufferView& operand : site.operands) ++reads_[operand.buffer];
    for (const auto& [buffer, count] : reads_) use_.reads.push_back(buffer);
    use_.writes = site.results;
    use_.keeps_order = site.call->can_fail();
  }

  void run() && {
    Step step = make_step();
    draft_.add(std::move(step), std::move(use_), std::move(summary_));
  }

 private:
  Step make_step() {
    switch (site_.call->kind()) {
      case Call::Kind::Extension: return extension_step();
      case Call::Kind::Cond: return cond_step(static_cast<const CondCall&>(*site_.call));
      case Call::Kind::While:
      case Call::Kind::Scan: return loop_step(static_cast<const GraphCall&>(*site_.call));
      case Call::Kind::Jit:
      case Call::Kind::Checkpoint:
      case Call::Kind::Custom: break;
    }
    fail<InternalError>("{} must be inlined before it is scheduled", site_.call->name());
  }

  const TensorType& type(BufferId buffer) const { return draft_.block.buffers[buffer].type; }

  BufferView whole(BufferId buffer) const {
    return {buffer, type(buffer).shape, DimLayout::dense(type(buffer).shape)};
  }

  double bytes(const BufferView& view) const {
    return likely_bytes(type(view.buffer).dtype, view.shape);
  }

  /// True if the step reads an operand's buffer in no other way, so a result could take its place.
  bool is_sole_read(const BufferView& operand) const {
    return reads_.at(operand.buffer) == 1 && draft_.is_whole(operand);
  }

  ExtensionStep extension_step() {
    ExtensionStep step{std::static_pointer_cast<const BufferCall>(site_.call), site_.operands};
    for (const BufferId result : site_.results) step.results.push_back(whole(result));
    const HintScope hinted = planner_.at_hints();
    for (const BufferView& operand : step.operands) summary_.bytes += bytes(operand);
    for (const BufferView& result : step.results) summary_.bytes += bytes(result);
    return step;
  }

  /// Makes all of an array the next input of a block.
  Binding pass(const BufferView& view, Boundary& boundary) const {
    const auto inner = static_cast<BufferId>(boundary.inputs.size());
    const DimLayout& layout = boundary.inputs.emplace_back(inner_layout(view));
    return {inner, view.buffer,
            (view.layout.offset - layout.offset) * itemsize(type(view.buffer).dtype)};
  }

  /// The same for one slice at a time.
  Binding pass_slices(BufferView view, bool reverse, Boundary& boundary) const {
    const Dim last = view.shape[0] - 1;
    const Dim stride = last != 0 && !view.shape.contains(0) ? view.layout.strides[0] : 0;
    view.shape.erase(view.shape.begin());
    view.layout.strides.erase(view.layout.strides.begin());
    if (reverse) view.layout.offset = view.layout.offset + last * stride;
    Binding binding = pass(view, boundary);
    binding.stride = (reverse ? -stride : stride) * itemsize(type(view.buffer).dtype);
    return binding;
  }

  BufferId inner_result(const NestedBlock& nested, std::size_t result) {
    return planner_.block(nested.id).results[result].buffer;
  }

  CondStep cond_step(const CondCall& call) {
    Boundary boundary{Boundary::Role::Branch};
    std::vector<Binding> arguments;
    for (std::size_t i = 1; i < site_.operands.size(); ++i)
      arguments.push_back(pass(site_.operands[i], boundary));
    const std::array branches = {&planner_.plan_nested(call.branch(false), boundary),
                                 &planner_.plan_nested(call.branch(true), boundary)};
    CondStep step{site_.operands[0]};
    for (std::size_t side = 0; side < 2; ++side) {
      step.branches[side] = {branches[side]->id, arguments};
      for (std::size_t i = 0; i < site_.results.size(); ++i) {
        step.branches[side].bindings.push_back(
            {inner_result(*branches[side], i), site_.results[i]});
      }
    }
    for (std::size_t i = 0; i < site_.results.size(); ++i) offer_operands(branches, i);
    return step;
  }

  /// Lets a result of a cond overwrite an operand that one branch updates and the other can spare.
  void offer_operands(const std::array<const NestedBlock*, 2>& branches, std::size_t result) {
    for (const NestedBlock* const branch : branches) {
      for (const BufferId argument : branch->overwrites.sources(inner_result(*branch, result))) {
        const auto allows = [&](const NestedBlock* any) {
          return any->overwrites.allows(argument, inner_result(*any, result));
        };
        const BufferView& operand = site_.operands[argument + 1];
        if (is_sole_read(operand) && std::ranges::all_of(branches, allows)) {
          use_.reusable.push_back({operand.buffer, site_.results[result]});
          use_.else_copies = true;
        }
      }
    }
  }

  LoopStep loop_step(const GraphCall& call) {
    const BodySignature signature = signature_of(call);
    const bool is_scan = call.kind() == Call::Kind::Scan;
    const ScanForm form = is_scan ? static_cast<const ScanCall&>(call).form() : ScanForm();
    LoopStep step{.length = form.length};
    Boundary boundary{Boundary::Role::Body, {}, signature.invariants, signature.carries};
    for (const BufferView& operand : site_.operands) {
      const auto input = static_cast<int>(boundary.inputs.size());
      if (signature.is_carry(input)) {
        boundary.inputs.push_back(DimLayout::dense(operand.shape));
        const HintScope hinted = planner_.at_hints();
        summary_.bytes += 2 * bytes(operand);
      } else {
        step.body.bindings.push_back(input < signature.invariants
                                         ? pass(operand, boundary)
                                         : pass_slices(operand, form.reverse, boundary));
      }
    }
    if (!is_scan) {
      const Boundary tested{Boundary::Role::Condition, boundary.inputs};
      step.condition = {planner_.plan_nested(call.graphs()[0], tested).id, step.body.bindings};
    }
    const NestedBlock& body = planner_.plan_nested(call.graphs().back(), boundary);
    step.body.block = body.id;
    for (std::size_t i = signature.carries; i < site_.results.size(); ++i) {
      Boundary dense;
      Binding& stacked = step.body.bindings.emplace_back(
          pass_slices(whole(site_.results[i]), form.reverse, dense));
      stacked.inner = inner_result(body, i);
    }
    std::vector<bool> seated(signature.carries);
    for (int carry = 0; carry < signature.carries; ++carry) {
      if (!seated[carry])
        step.rings.push_back(ring_from(carry, signature.invariants, body, seated));
    }
    return step;
  }

  /// The carry whose next value is just this one's present value, if there is one.
  std::optional<int> heir_of(int carry, int first_carry, const NestedBlock& body, int carries) {
    if (heirs_.empty()) {
      heirs_.resize(carries);
      for (int heir = 0; heir < carries; ++heir) {
        const int source = inner_result(body, heir) - first_carry;
        if (source < carries) heirs_[source] = heir;
      }
    }
    return heirs_[carry];
  }

  /// A value that the body computes is handed on from carry to carry, until the last of them gives
  /// its memory back for the next such value: at once if the body can overwrite it, and else after
  /// an iteration as a spare.
  Ring ring_from(int first, int first_carry, const NestedBlock& body, std::vector<bool>& seated) {
    const auto carries = static_cast<int>(seated.size());
    Ring ring;
    int members = 0;
    for (int carry = first; !seated[carry]; ++members) {
      seated[carry] = true;
      ring.push_back(
          {first_carry + carry, site_.results[carry], site_.operands[first_carry + carry]});
      const BufferId next = inner_result(body, carry);
      if (next < first_carry + carries) {
        carry = next - first_carry;
        continue;
      }
      while (const std::optional<int> heir = heir_of(carry, first_carry, body, carries))
        carry = *heir;
      if (body.overwrites.allows(first_carry + carry, next)) {
        Buffer& overwritten = planner_.block(body.id).buffers[first_carry + carry];
        overwritten.home = Buffer::Home::InResult;
        overwritten.place = next;
      } else {
        ring.push_back({next, draft_.new_buffer({.type = type(site_.results[carry])})});
        use_.writes.push_back(ring.back().outer);
      }
    }
    // In a longer ring, one carry could start in the memory of another's first value.
    if (const BufferView& initial = site_.operands[first_carry + first];
        members == 1 && is_sole_read(initial)) {
      use_.reusable.push_back({initial.buffer, site_.results[first]});
      use_.else_copies = true;
    }
    return ring;
  }

  const CallSite& site_;
  Draft& draft_;
  Planner& planner_;
  /// How many operands lie in each buffer.
  std::map<BufferId, int> reads_;
  std::vector<std::optional<int>> heirs_;
  BufferUse use_;
  StepSummary summary_;
};

}  // namespace

void add_call_step(const CallSite& site, Draft& draft, Planner& planner) {
  CallDrafter(site, draft, planner).run();
}

}  // namespace tenfold
