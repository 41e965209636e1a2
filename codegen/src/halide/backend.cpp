#include <Halide.h>

#include <memory>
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

/// A kernel's tile after Halide has lowered it, with its arithmetic still deferred.
struct LoweredTile {
  TilePipeline pipeline;
  Stmt statement;
  ScratchNeed scratch;
};

LoweredTile lower_tile(const CpuKernel& scheduled, const Target& target) {
  LoweredTile tile{build_pipeline(scheduled), {}, {.for_each_worker = scheduled.parallel_tiles}};
  StatementCatcher catcher;
  Halide::Pipeline& pipeline = tile.pipeline.pipeline;
  pipeline.add_custom_lowering_pass(&catcher, nullptr);
  pipeline.compile_to_module(pipeline.infer_arguments(), "tile", target,
                             Halide::LinkageType::Internal);
  pipeline.clear_custom_lowering_passes();
  tile.statement = bind_inputs(catcher.caught, scheduled.kernel, tile.pipeline);
  tile.statement = move_to_scratch(tile.statement, tile.scratch.bytes);
  return tile;
}

Stmt kernel_body(const Stmt& statement, const CpuKernel& scheduled, const TilePipeline& pipeline) {
  return loop_over_tiles(bind_outputs(statement, scheduled.kernel, pipeline), scheduled);
}

/// The last function of the module is the KernelFunction.
Halide::Module make_module(const CpuKernel& scheduled, const LoweredTile& tile,
                           const Target& target, Halide::LinkageType linkage) {
  const Stmt expanded = expand_maths(tile.statement, tile.pipeline.maths, target);
  std::vector<LoweredFunc> tasks;
  const Stmt body = lower_parallel_tasks(kernel_body(expanded, scheduled, tile.pipeline), tasks,
                                         kernel_symbol, target);
  std::vector<Halide::Argument> arguments;
  for (const char* const name : {context_name, buffers_name, "sizes"}) {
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
  const LoweredTile tile = lower_tile(scheduled, halide_target(scheduled.target));
  std::ostringstream source;
  source << kernel_body(tile.statement, scheduled, tile.pipeline);
  return {source.str(), tile.scratch};
}

ScratchNeed write_object(const CpuKernel& scheduled, const std::string& path) {
  const Target target = halide_target(scheduled.target);
  const LoweredTile tile = lower_tile(scheduled, target);
  make_module(scheduled, tile, target, Halide::LinkageType::External)
      .compile({{Halide::OutputFileType::object, path}});
  return tile.scratch;
}

LoadedKernel compile_in_memory(const CpuKernel& scheduled) {
  using Halide::Internal::JITModule;
  const Target target = halide_target(scheduled.target);
  const LoweredTile tile = lower_tile(scheduled, target);
  const Halide::Module module = make_module(
      scheduled, tile, target.with_feature(Target::JIT).without_feature(Target::NoRuntime),
      Halide::LinkageType::ExternalPlusArgv);
  std::vector<ExternalFunction> functions = external_functions();
  functions.push_back({"tenfold_parallel_for", reinterpret_cast<void*>(&tenfold_parallel_for)});
  functions.push_back({"tenfold_scratch", reinterpret_cast<void*>(&tenfold_scratch)});
  JITModule runtime;
  for (const auto& [name, address] : functions)
    runtime.add_symbol_for_export(name, JITModule::Symbol(address));
  const auto code =
      std::make_shared<const JITModule>(module, module.functions().back(), std::vector{runtime});
  return {reinterpret_cast<KernelFunction>(code->main_function()), tile.scratch, code};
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
