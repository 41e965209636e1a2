#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "codegen/src/jit/axis_orders.h"
#include "graph/src/calls/function_calls.h"
#include "runtime/src/threads/long_work.h"
#include "runtime/src/threads/mutex.h"
#include "tenfold/executable.h"

namespace tenfold {

/// Runs a graph at any sizes that fit it, from any thread. It compiles the graph at the first call
/// with each order of the arguments' axes.
class Runner {
 public:
  /// The graph must outlive it. `donated` has numbers of inputs, ascending.
  Runner(const Graph& graph, bool in_background, std::vector<int> donated = {});
  ~Runner();

  /// The arguments are concrete and off the tape.
  Tensors run(std::span<const Tensor> arguments);
  /// The same, but once there is a program to run, it moves from the donated arguments.
  Tensors run_donating(std::span<Tensor> arguments);

 private:
  struct Variant;
  using VariantRef = std::shared_ptr<const Variant>;

  /// Null unless the arguments are row-major, and their program is finished.
  const Executable* quick_choice(std::span<const Tensor> arguments) const;
  VariantRef variant_for(std::span<const Tensor> arguments);
  /// If there is none and there may be no more, `wanted` becomes row-major.
  VariantRef find(AxisOrders& wanted, std::span<const Tensor> arguments) const;
  VariantRef compile(AxisOrders orders);
  VariantRef finish(const VariantRef& provisional);
  /// Either may be null.
  void replace(const VariantRef& old, const VariantRef& made);

  const Graph& graph_;
  const std::vector<int> donated_;
  /// No code is generated for the device of a user's Backend.
  const bool is_op_by_op_;
  std::atomic<const Executable*> row_major_ = nullptr;
  /// Threads that make the same first call share the work.
  LongMutex compiling_;
  bool in_background_;
  mutable Mutex mutex_;
  std::vector<VariantRef> variants_;
};

/// The compiler of a JitCall, and so of the calls that transforms derive from it.
JitCall::Compiler jit_compiler(bool in_background);

}  // namespace tenfold
