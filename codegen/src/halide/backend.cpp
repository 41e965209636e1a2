#include <Halide.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <sstream>
#include <utility>
#include <vector>

#include "codegen/src/halide/pipeline/tile_pipeline.h"
#include "codegen/src/halide/statement/statement_passes.h"
#include "codegen/src/kernels/halide_backend.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using Halide::Target;
using Halide::Internal::LoweredFunc;

Target halide_target(const CpuTarget& cpu) {
  const Target host = Halide::get_host_target();
  Target target(host.os, host.arch, host.bits, host.processor_tune,
                {Target::NoAsserts, Target::NoBoundsQuery, Target::NoRuntime});
  if (cpu.instruction_set != InstructionSet::Baseline) {
    target.set_features({Target::SSE41, Target::AVX, Target::AVX2, Target::FMA, Target::F16C});
  }
  if (cpu.instruction_set == InstructionSet::Avx512) {
    target.set_features({Target::AVX512, Target::AVX512_Skylake});
  }
  return target;
}

/// Takes the statement out of Halide's lowering after the last simplification.
class StatementCatcher : public Halide::Internal::IRMutator {
 public:
  using IRMutator::mutate;
  Stmt mutate(const Stmt& statement) override {
    caught = statement;
    return Halide::Internal::Evaluate::make(0);
  }

  Stmt caught;
};

Substitution long_loops(const Kernel& kernel) {
  Substitution hints;
  for (const Dim size : symbols_of(kernel)) hints[to_string(size)] = default_hint;
  return hints;
}

/// A kernel as one statement.
struct LoweredKernel {
  Stmt body;
  /// Unless it has symbols.
  ScratchNeed scratch;
};

/// A schedule's tile after Halide has lowered it, with its arithmetic still deferred.
Stmt lower_tile(TilePipeline& tile, const Target& target) {
  StatementCatcher catcher;
  tile.pipeline.add_custom_lowering_pass(&catcher, nullptr);
  tile.pipeline.compile_to_module(tile.pipeline.infer_arguments(), "tile", target,
                                  Halide::LinkageType::Internal);
  tile.pipeline.clear_custom_lowering_passes();
  return Halide::Internal::substitute(hidden_zero_name, Halide::Expr(0), catcher.caught);
}

/// `otherwise`, if it is defined, runs where the schedule does not fit the sizes.
LoweredKernel lower_schedule(const CpuKernel& scheduled, const Target& target, bool expands_maths,
                             const Stmt& otherwise) {
  using Halide::Internal::IfThenElse;
  TilePipeline tile = build_pipeline(scheduled);
  Halide::Expr bytes;
  Stmt body = bind_inputs(load_edges_whole(lower_tile(tile, target)), scheduled.kernel, tile);
  body = move_to_scratch(hold_outputs(body, scheduled, tile), bytes);
  if (expands_maths && target.has_feature(Target::AVX512)) body = hide_early_choices(body);
  if (expands_maths) body = shield_gathers(expand_maths(body, tile.maths, target));
  body = store_in_runs(bind_outputs(body, scheduled.kernel, tile));
  body = loop_over_tiles(body, scheduled, tile.shape);
  if (symbols_of(scheduled.kernel).empty()) {
    return {body, {Halide::Internal::as_const_int(bytes).value(), scheduled.parallel_tiles}};
  }
  const Halide::Expr context = Halide::Internal::Variable::make(Halide::Handle(), context_name);
  body = IfThenElse::make(Halide::reinterpret<std::uint64_t>(context) == 0,
                          report_scratch(bytes, scheduled.parallel_tiles), body);
  if (!otherwise.defined()) return {tile.sizes.defined_around(body), {}};
  RunTimeSizes tested;
  const Halide::Expr fits = fits_sizes(scheduled, tested);
  return {tested.defined_around(IfThenElse::make(fits, tile.sizes.defined_around(body), otherwise)),
          {}};
}

LoweredKernel lower_chain(const Chain& chain, const Target& target, bool expands_maths) {
  std::vector<Stmt> bodies;
  ScratchNeed scratch;
  for (const Chain::Link& link : chain.links) {
    const LoweredKernel lowered = lower_schedule(link.scheduled, target, expands_maths, {});
    bodies.push_back(lowered.body);
    scratch.bytes = std::max(scratch.bytes, lowered.scratch.bytes);
    scratch.for_each_worker = scratch.for_each_worker || lowered.scratch.for_each_worker;
  }
  return {join_links(chain, std::move(bodies)), scratch};
}

LoweredKernel lower(const CpuKernel& scheduled, const Target& target, bool expands_maths) {
  if (scheduled.chain) return lower_chain(*scheduled.chain, target, expands_maths);
  // Estimates decide only which side of a clamp is likely. They must not vary with the caller's.
  const HintScope scope(long_loops(scheduled.kernel));
  Stmt otherwise;
  for (const CpuKernel& other : std::views::reverse(scheduled.alternatives)) {
    otherwise = lower_schedule(other, target, expands_maths, otherwise).body;
  }
  return lower_schedule(scheduled, target, expands_maths, otherwise);
}

/// The last function of the module is the KernelFunction.
Halide::Module make_module(const LoweredKernel& lowered, const Target& target,
                           Halide::LinkageType linkage) {
  std::vector<LoweredFunc> tasks;
  const Stmt body = lower_parallel_tasks(lowered.body, tasks, kernel_symbol, target);
  std::vector<Halide::Argument> arguments;
  for (const char* const name : {context_name, buffers_name, sizes_name}) {
    arguments.emplace_back(name, Halide::Argument::InputScalar, Halide::Handle(), 0,
                           Halide::ArgumentEstimates{});
  }
  Halide::Module module(kernel_symbol, target.with_feature(Target::StrictFloat));
  module.set_any_strict_float(true);
  for (LoweredFunc& task : tasks) {
    task.body = call_own_runtime(task.body);
    module.append(task);
  }
  module.append(LoweredFunc(kernel_symbol, arguments, call_own_runtime(body), linkage));
  return module;
}

KernelListing list(const CpuKernel& scheduled) {
  const LoweredKernel lowered = lower(scheduled, halide_target(scheduled.target), false);
  std::ostringstream source;
  source << lowered.body;
  return {source.str(), lowered.scratch};
}

ScratchNeed write_object(const CpuKernel& scheduled, const std::string& path) {
  const Target target = halide_target(scheduled.target);
  const LoweredKernel lowered = lower(scheduled, target, true);
  make_module(lowered, target, Halide::LinkageType::External)
      .compile({{Halide::OutputFileType::object, path}});
  return lowered.scratch;
}

LoadedKernel compile_in_memory(const CpuKernel& scheduled) {
  using Halide::Internal::JITModule;
  const Target target = halide_target(scheduled.target);
  const LoweredKernel lowered = lower(scheduled, target, true);
  const Halide::Module module =
      make_module(lowered, target.with_feature(Target::JIT).without_feature(Target::NoRuntime),
                  Halide::LinkageType::ExternalPlusArgv);
  std::vector<ExternalFunction> functions = external_functions();
  functions.push_back({"tenfold_parallel_for", reinterpret_cast<void*>(&tenfold_parallel_for)});
  functions.push_back({"tenfold_scratch", reinterpret_cast<void*>(&tenfold_scratch)});
  JITModule runtime;
  for (const auto& [name, address] : functions)
    runtime.add_symbol_for_export(name, JITModule::Symbol(address));
  const auto code =
      std::make_shared<const JITModule>(module, module.functions().back(), std::vector{runtime});
  return {reinterpret_cast<KernelFunction>(code->main_function()), lowered.scratch, code};
}

/// Keeps Halide's exceptions inside this library.
template <auto Function, class... Rest>
auto reporting(const CpuKernel& scheduled, Rest... rest) {
  try {
    return Function(scheduled, rest...);
  } catch (const Halide::Error& error) {
    fail<InternalError>("jit: Halide failed, please report it: {}\nThe kernel is:\n{}",
                        error.what(), to_string(scheduled));
  }
}

}  // namespace
}  // namespace tenfold::halide

const tenfold::HalideBackend* tenfold::tenfold_halide_backend() {
  using namespace halide;
  static constexpr HalideBackend backend{
      reporting<list>, reporting<write_object, const std::string&>, reporting<compile_in_memory>};
  return &backend;
}
