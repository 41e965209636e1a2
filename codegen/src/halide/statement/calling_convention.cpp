#include <set>
#include <string>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/memory/storage.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

/// The caller's thread may have a small stack.
constexpr std::int64_t most_stack_bytes = 64 << 10;

/// Halide takes a larger array from the heap, whatever it is told.
constexpr std::int64_t largest_on_stack = 16 << 10;

class ScratchMover : public IRMutator {
 public:
  explicit ScratchMover(std::int64_t& bytes) : scratch_bytes_(bytes) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For* loop) override {
    const ScopedValue<bool> scope(in_task_, in_task_ || loop->is_parallel());
    return IRMutator::visit(loop);
  }

  Stmt visit(const Allocate* allocation) override {
    Dim count = 1;
    for (const Expr& extent : allocation->extents) {
      const auto constant = as_const_int(extent);
      ensure(constant.has_value(), "every temporary of a kernel has a constant size");
      count = count * *constant;
    }
    const std::int64_t bytes = ((count + allocation->padding) * allocation->type.bytes()).value();
    // Tasks within a tile share its scratch, but all that they allocate is small accumulators.
    if (in_task_ || bytes <= 256 ||
        (bytes < largest_on_stack && stack_bytes_ + bytes <= most_stack_bytes)) {
      stack_bytes_ += bytes;
      return Allocate::make(allocation->name, allocation->type, Halide::MemoryType::Stack,
                            allocation->extents, allocation->condition, mutate(allocation->body),
                            {}, {}, allocation->padding);
    }
    const Expr address = Call::make(Halide::Handle(), "tenfold_scratch",
                                    {make_const(Halide::Int(64), scratch_bytes_)}, Call::Extern);
    scratch_bytes_ += (bytes / Storage::alignment + 1) * Storage::alignment;
    moved_.insert(allocation->name);
    return LetStmt::make(allocation->name, address, mutate(allocation->body));
  }

  Stmt visit(const Free* free) override {
    return moved_.contains(free->name) ? Evaluate::make(0) : free;
  }

  std::int64_t& scratch_bytes_;
  std::int64_t stack_bytes_ = 0;
  bool in_task_ = false;
  std::set<std::string> moved_;
};

class ContextPasser : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Call* call) override {
    const bool is_loop = call->name == "halide_do_par_for";
    if (!is_loop && call->name != "tenfold_scratch") return IRMutator::visit(call);
    std::vector<Expr> arguments = call->args;
    arguments.insert(arguments.begin(), Variable::make(Halide::Handle(), context_name));
    return Call::make(call->type, is_loop ? "tenfold_parallel_for" : call->name, arguments,
                      Call::Extern);
  }
};

}  // namespace

Stmt move_to_scratch(const Stmt& tile, std::int64_t& bytes) {
  return ScratchMover(bytes).mutate(tile);
}

Stmt loop_over_tiles(const Stmt& tile, const CpuKernel& scheduled) {
  const Kernel& kernel = scheduled.kernel;
  Stmt body = tile;
  int tiles = 1;
  for (const int loop : scheduled.tiled_loops) {
    const auto size = static_cast<int>(scheduled.tile[loop]);
    const auto along = static_cast<int>(scheduled.tiles_along(loop));
    const Expr start = Variable::make(Halide::Int(32), "tile") / tiles % along * size;
    body = LetStmt::make(origin_name(loop),
                         simplify(min(start, static_cast<int>(kernel.extents[loop]) - size)), body);
    tiles *= along;
  }
  if (tiles > 1) {
    body =
        For::make("tile", 0, tiles, scheduled.parallel_tiles ? ForType::Parallel : ForType::Serial,
                  Halide::Partition::Never, Halide::DeviceAPI::None, body);
  }
  for (auto number = static_cast<int>(kernel.inputs.size() + kernel.outputs.size());
       number-- > 0;) {
    const Expr address =
        Load::make(Halide::UInt(64), buffers_name, number, {}, {}, const_true(), {});
    body = LetStmt::make(buffer_name(kernel, number), reinterpret(Halide::Handle(), address), body);
  }
  return body;
}

Stmt call_own_runtime(const Stmt& body) { return ContextPasser().mutate(body); }

}  // namespace tenfold::halide
