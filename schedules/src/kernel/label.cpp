#include "schedules/src/kernel/label.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "runtime/src/profiler/activities.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

using Kind = KernelValue::Kind;

/// More would not help anyone to tell kernels apart.
constexpr std::size_t most_names = 6;

/// Each op once, in the order of first use. Of too many, those that cost most.
std::string names_of(std::span<const LabelledPart> parts) {
  std::vector<Op> ops;
  for (const LabelledPart& part : parts) {
    for (const KernelValue& value : part.kernel->values) {
      const bool computes = value.kind == Kind::Apply || value.kind == Kind::Reduce;
      if (computes && std::ranges::count(ops, value.op) == 0) ops.push_back(value.op);
    }
  }
  const auto weight = [](Op op) {
    return class_of(op) == OpClass::Reduction ? 1000 : info(op).cost;
  };
  const bool is_cut = ops.size() > most_names;
  while (ops.size() > most_names) ops.erase(std::ranges::min_element(ops, {}, weight));
  std::string text;
  for (const Op op : ops) text.append(text.empty() ? "" : "+").append(info(op).name);
  return is_cut ? text + "+..." : text;
}

void count_work(const LabelledPart& part, KernelLabel& label) {
  const Kernel& kernel = *part.kernel;
  for (const KernelValue& value : kernel.values) {
    Dim count = 1;
    for (const int loop : members(value.loops | value.reduced))
      count = count * kernel.extents[loop];
    if (value.kind == Kind::Load && part.buffers[value.buffer] < std::ssize(label.loads)) {
      Dim& loads = label.loads[part.buffers[value.buffer]];
      loads = loads + count;
    }
    if (value.kind == Kind::Apply || value.kind == Kind::Reduce) {
      const DType dtype = kernel.values[value.operands.back()].dtype;
      label.flops = label.flops + count * flops_of_element(value.op, dtype);
    }
  }
}

}  // namespace

KernelLabel label_of(const Kernel& kernel) {
  LabelledPart whole{&kernel, std::vector<int>(kernel.inputs.size())};
  std::iota(whole.buffers.begin(), whole.buffers.end(), 0);
  return label_of({&whole, 1}, static_cast<int>(kernel.inputs.size()));
}

KernelLabel label_of(std::span<const LabelledPart> parts, int inputs) {
  KernelLabel label{names_of(parts), 0, std::vector<Dim>(inputs, 0)};
  try {
    for (const LabelledPart& part : parts) count_work(part, label);
  } catch (const ShapeError&) {
    // A kernel with more work than an integer can count may be explained, but never runs to its
    // end.
    label.flops = 0;
  }
  return label;
}

}  // namespace tenfold
