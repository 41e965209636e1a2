#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/routine.h"
#include "runtime/src/profiler/activities.h"
#include "runtime/src/threads/interrupts.h"

// How a Routine runs while the profiler records. All that it says comes from the Program, so a
// loaded Executable is described as well as one that has just been compiled.

namespace tenfold {
namespace {

/// Describes the steps of one block. Each name lacks its place in the program.
class Describer {
 public:
  Describer(const Program& program, const StepBlock& block, Device device)
      : program_(program), block_(block), device_(device) {}

  Activity operator()(const KernelStep& step) {
    const KernelLabel& label = label_of(step);
    SizeValues sizes;
    for (std::size_t i = 0; i < step.sizes.size(); ++i) {
      sizes.set(step_symbol(i), step.sizes[i].value());
    }
    Activity activity{.name = "fusion", .flops = value_of(label.flops, sizes)};
    for (std::size_t i = 0; i < step.buffers.size(); ++i) {
      const TensorType& type = block_.buffers[step.buffers[i]].type;
      auto elements = static_cast<double>(element_count(type.shape).value());
      if (i < label.loads.size()) elements = std::min(elements, value_of(label.loads[i], sizes));
      if (i == label.loads.size()) activity.type = type;
      activity.bytes += elements * static_cast<double>(itemsize(type.dtype));
    }
    return activity;
  }

  Activity operator()(const LibraryStep& step) {
    return activity_of(step.op, step.attributes, arrays(step.operands), array(step.result),
                       device_);
  }
  Activity operator()(const CopyStep& step) {
    return activity_of("copy", {array(step.source)}, {array(step.destination)}, device_);
  }
  Activity operator()(const ExtensionStep& step) {
    return activity_of(step.call->name(), arrays(step.operands), arrays(step.results), device_);
  }
  Activity operator()(const CondStep& /*step*/) { return {.name = "cond"}; }
  Activity operator()(const LoopStep& step) {
    return {.name = step.condition ? "while_loop" : "scan"};
  }

  const KernelLabel& label_of(const KernelStep& step) const {
    static const auto* const none = new KernelLabel;
    return step.kernel < std::ssize(program_.kernel_labels) ? program_.kernel_labels[step.kernel]
                                                            : *none;
  }

 private:
  /// A count that cannot be worked out must not stop the program.
  static double value_of(Dim count, const SizeValues& sizes) try {
    return static_cast<double>(sizes(count));
  } catch (const ShapeError&) {
    return 0;
  }

  ArrayRef array(const BufferView& view) {
    return {nullptr, block_.buffers[view.buffer].type.dtype, view.shape,
            strides_.emplace_back(view.layout.fixed().strides)};
  }

  std::vector<ArrayRef> arrays(const std::vector<BufferView>& views) {
    std::vector<ArrayRef> all;
    all.reserve(views.size());
    for (const BufferView& view : views) all.push_back(array(view));
    return all;
  }

  const Program& program_;
  const StepBlock& block_;
  Device device_;
  std::deque<Strides> strides_;
};

/// The step that this thread is running, from which the steps that it runs take their names.
class Place {
 public:
  Place(const Frame& frame, const Step& step)
      : frame_(frame), step_(step), outer_(std::exchange(innermost, this)) {}
  ~Place() { innermost = outer_; }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;

  /// As in "scan_2.body.fusion_0".
  const std::string& name_as(std::string_view kind, std::size_t number, BlockId block) {
    if (outer_ != nullptr && &outer_->frame_ == &frame_ && !outer_->name_.empty()) {
      name_ = fmt::format("{}.{}.", outer_->name_, outer_->role_of(block));
    }
    return name_ += fmt::format("{}_{}", kind, number);
  }

 private:
  std::string_view role_of(BlockId block) const {
    if (const auto* const cond = std::get_if<CondStep>(&step_)) {
      return cond->branches[0].block == block ? "if_false" : "if_true";
    }
    const auto* const loop = std::get_if<LoopStep>(&step_);
    return loop != nullptr && loop->body.block != block ? "condition" : "body";
  }

  static constinit inline thread_local Place* innermost = nullptr;

  const Frame& frame_;
  const Step& step_;
  Place* outer_;
  std::string name_;
};

}  // namespace

void Routine::run_profiled(Frame& frame) const {
  const Device device = frame.gpu == nullptr ? cpu() : frame.gpu->device();
  const auto id =
      static_cast<BlockId>(&block_ == &program_ ? -1 : &block_ - program_.blocks.data());
  for (std::size_t i = 0; i < instructions_.size(); ++i) {
    const Step& step = block_.steps[i];
    Place place(frame, step);
    // On a GPU, steps only add to a list, so the list must hold this step alone.
    if (frame.gpu != nullptr) frame.gpu->submit();
    const Span span([&] {
      Describer describer(program_, block_, device);
      Activity activity = std::visit(describer, step);
      activity.kind = Activity::Kind::Compiled;
      activity.type.device = device;
      activity.name = place.name_as(activity.name, i, id);
      if (const auto* const kernel = std::get_if<KernelStep>(&step)) {
        const std::string& ops = describer.label_of(*kernel).ops;
        if (!ops.empty()) activity.name += " " + ops;
      }
      return activity;
    });
    instructions_[i]->run(frame);
    if (frame.gpu != nullptr) frame.gpu->submit();
    if ((i + 1) % steps_between_interrupts == 0) check_interrupt();
  }
}

}  // namespace tenfold
