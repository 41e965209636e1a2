#include "codegen/src/jit/runner.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "codegen/src/jit/background.h"
#include "codegen/src/jit/gpu_codes.h"
#include "codegen/src/jit/planning.h"
#include "codegen/src/kernels/gpu_functions.h"
#include "codegen/src/kernels/kernel_cache.h"
#include "graph/src/ir/each_node.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/log/log.h"
#include "runtime/src/primitives/rebind.h"

namespace tenfold {
namespace {

/// One graph is compiled for at most this many orders of its arguments' axes. After that they are
/// copied to row-major order.
constexpr std::size_t most_variants = 8;

bool lies_row_major(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return is_contiguous(impl.type.shape, impl.strides);
}

bool must_be_copied(const AxisOrders& orders, std::span<const Tensor> arguments, std::size_t i) {
  return (orders.empty() || orders[i].empty()) && !lies_row_major(arguments[i]);
}

bool uses_a_custom_device(const Graph& graph) {
  bool uses = false;
  for_each_node(graph, [&](const Node& node) { uses |= is_custom(node.type.device); });
  return uses;
}

Tensors run_op_by_op(const Graph& graph, std::span<const Tensor> arguments) {
  Tensors results = replay_with_sizes(graph, arguments);
  std::ranges::transform(results, results.begin(), as_result);
  return results;
}

void log_new_orders(const AxisOrders& orders) {
  const auto first = std::ranges::find_if_not(orders, &AxisList::empty);
  if (first == orders.end()) {
    write_log(LogTopic::Recompile, "a trace is compiled again, for tensors in row-major order");
  } else {
    write_log(LogTopic::Recompile,
              "a trace is compiled again, for a new order of axes in memory: tensor {} has {}",
              first - orders.begin(), *first);
  }
}

/// Null if the plan has nothing to compile. The graph's calls, which may hold the host's objects,
/// stay on this thread.
std::shared_ptr<BackgroundCompile> start_compiling(const PlannedExecutable& planned) {
  std::vector<gpu::CodeRef> codes = gpu_codes(planned.data);
  if (codes.empty() && std::ranges::all_of(planned.cpu_kernels, &std::vector<CpuKernel>::empty)) {
    return nullptr;
  }
  write_log(LogTopic::Compile,
            "calls run on precompiled kernels until the background has compiled");
  return BackgroundCompile::start(
      [phases = planned.cpu_kernels, codes = std::move(codes), device = planned.data.device] {
        MachineCode code;
        for (const std::vector<CpuKernel>& phase : phases)
          code.kernels.push_back(load_kernels(phase));
        if (!codes.empty()) code.gpu_functions = gpu::load_functions(codes, device);
        return code;
      });
}

template <bool InBackground>
JitCall::Runner make_runner(const Graph& graph) {
  return [runner = std::make_shared<Runner>(graph, InBackground)](
             std::span<const Tensor> arguments) { return runner->run(arguments); };
}

}  // namespace

struct Runner::Variant {
  AxisOrders orders;
  Executable executable;
  /// If it is not null, `executable` has no generated kernels, and `next` waits for its own.
  std::shared_ptr<BackgroundCompile> pending = {};
  ExecutableData next = {};
};

Runner::Runner(const Graph& graph, bool in_background, std::vector<int> donated)
    : graph_(graph),
      donated_(std::move(donated)),
      is_op_by_op_(uses_a_custom_device(graph)),
      in_background_(in_background) {}

Runner::~Runner() = default;

Tensors Runner::run(std::span<const Tensor> arguments) {
  if (const Executable* const executable = quick_choice(arguments)) [[likely]] {
    return execute(*executable, arguments);
  }
  if (is_op_by_op_) return run_op_by_op(graph_, arguments);
  const VariantRef variant = variant_for(arguments);
  Tensors copied;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!must_be_copied(variant->orders, arguments, i)) continue;
    if (copied.empty()) copied.assign(arguments.begin(), arguments.end());
    copied[i] = copy_of(arguments[i]);
  }
  return execute(variant->executable, copied.empty() ? arguments : copied);
}

Tensors Runner::run_donating(std::span<Tensor> arguments) {
  if (is_op_by_op_) {
    Tensors results = run_op_by_op(graph_, arguments);
    for (const int input : donated_) arguments[input] = Tensor();
    return results;
  }
  const Executable* const quick = quick_choice(arguments);
  const VariantRef variant = quick != nullptr ? nullptr : variant_for(arguments);
  Tensors taken;
  taken.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_copied = variant && must_be_copied(variant->orders, arguments, i);
    taken.push_back(is_copied ? copy_of(arguments[i]) : arguments[i]);
  }
  for (const int input : donated_) arguments[input] = Tensor();
  return execute_donating(variant ? variant->executable : *quick, taken);
}

const Executable* Runner::quick_choice(std::span<const Tensor> arguments) const {
  return std::ranges::all_of(arguments, lies_row_major) ? row_major_.load(std::memory_order_acquire)
                                                        : nullptr;
}

Runner::VariantRef Runner::variant_for(std::span<const Tensor> arguments) {
  AxisOrders wanted = orders_of(arguments);
  VariantRef variant = find(wanted, arguments);
  if (variant && !(variant->pending && variant->pending->is_done())) return variant;

  const std::scoped_lock lock(compiling_);
  variant = find(wanted, arguments);
  if (!variant) return compile(std::move(wanted));
  return variant->pending && variant->pending->is_done() ? finish(variant) : variant;
}

Runner::VariantRef Runner::find(AxisOrders& wanted, std::span<const Tensor> arguments) const {
  const std::scoped_lock lock(mutex_);
  const auto serves = [&](const VariantRef& any) {
    return orders_serve(any->orders, wanted, arguments);
  };
  auto found = std::ranges::find_if(variants_, serves);
  if (found == variants_.end() && variants_.size() >= most_variants) {
    wanted.clear();
    found = std::ranges::find_if(variants_, serves);
  }
  return found == variants_.end() ? nullptr : *found;
}

Runner::VariantRef Runner::compile(AxisOrders orders) {
  if (!variants_.empty()) log_new_orders(orders);
  ScheduleOptions options{.donated = row_major_among(donated_, orders)};
  PlannedExecutable planned = plan_for_this_machine(graph_, options, orders);

  VariantRef made;
  if (auto pending = in_background_ ? start_compiling(planned) : nullptr) {
    options.generates_kernels = false;
    const Executable meanwhile =
        make_executable(plan_for_this_machine(graph_, options, orders).data);
    made = std::make_shared<const Variant>(
        Variant{std::move(orders), meanwhile, std::move(pending), std::move(planned.data)});
  } else {
    made = std::make_shared<const Variant>(
        Variant{std::move(orders), make_executable(with_kernels(std::move(planned)))});
  }
  replace(nullptr, made);
  return made;
}

Runner::VariantRef Runner::finish(const VariantRef& provisional) {
  ExecutableData data = provisional->next;
  try {
    const MachineCode& code = provisional->pending->result();
    for (std::size_t i = 0; i < data.phases.size(); ++i) data.phases[i].kernels = code.kernels[i];
    hold_gpu_kernels(data);
  } catch (...) {
    // Later calls compile for themselves, and so each of them meets an error that lasts.
    in_background_ = false;
    replace(provisional, nullptr);
    throw;
  }
  auto made = std::make_shared<const Variant>(
      Variant{provisional->orders, make_executable(std::move(data))});
  replace(provisional, made);
  return made;
}

void Runner::replace(const VariantRef& old, const VariantRef& made) {
  const std::scoped_lock lock(mutex_);
  if (made) variants_.push_back(made);
  std::erase(variants_, old);
  if (made && made->orders.empty() && !made->pending) row_major_ = &made->executable;
}

JitCall::Compiler jit_compiler(bool in_background) {
  return in_background ? make_runner<true> : make_runner<false>;
}

}  // namespace tenfold
