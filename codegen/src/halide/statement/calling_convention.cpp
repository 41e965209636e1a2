#include <cstddef>
#include <ranges>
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
  explicit ScratchMover(Expr& bytes) : scratch_bytes_(bytes) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For* loop) override {
    const ScopedValue<bool> scope(in_task_, in_task_ || loop->is_parallel());
    return IRMutator::visit(loop);
  }

  Stmt visit(const LetStmt* let) override {
    lets_.push_back(let);
    const Stmt body = mutate(let->body);
    lets_.pop_back();
    return LetStmt::make(let->name, let->value, body);
  }

  /// In terms of the kernel's sizes alone.
  Expr bytes_of(const Allocate& allocation) const {
    Expr count = wide(1);
    for (const Expr& extent : allocation.extents) count *= wide(extent);
    for (const LetStmt* const let : std::views::reverse(lets_)) {
      if (expr_uses_var(count, let->name)) count = Let::make(let->name, let->value, count);
    }
    return simplify((count + allocation.padding) * allocation.type.bytes());
  }

  Stmt visit(const Allocate* allocation) override {
    const Expr bytes = bytes_of(*allocation);
    const std::optional<std::int64_t> fixed = as_const_int(bytes);
    // Tasks within a tile share its scratch, but all that they allocate is small accumulators.
    ensure(fixed || !in_task_, "an accumulator of a kernel has a constant size");
    if (fixed && (in_task_ || *fixed <= 256 ||
                  (*fixed < largest_on_stack && stack_bytes_ + *fixed <= most_stack_bytes))) {
      stack_bytes_ += *fixed;
      const auto count = static_cast<int>(*fixed / allocation->type.bytes()) - allocation->padding;
      return Allocate::make(allocation->name, allocation->type, Halide::MemoryType::Stack, {count},
                            allocation->condition, mutate(allocation->body), {}, {},
                            allocation->padding);
    }
    const Expr address =
        Call::make(Halide::Handle(), "tenfold_scratch", {scratch_bytes_}, Call::Extern);
    const auto line = static_cast<int>(Storage::alignment);
    scratch_bytes_ = simplify(scratch_bytes_ + (bytes / line + 1) * line);
    moved_.insert(allocation->name);
    return LetStmt::make(allocation->name, address, mutate(allocation->body));
  }

  Stmt visit(const Free* free) override {
    return moved_.contains(free->name) ? Evaluate::make(0) : free;
  }

  Expr& scratch_bytes_;
  std::vector<const LetStmt*> lets_;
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

Stmt make_loop(const std::string& name, const Expr& first, const Expr& count, bool parallel,
               const Stmt& body) {
  return For::make(name, first, count, parallel ? ForType::Parallel : ForType::Serial,
                   Halide::Partition::Never, Halide::DeviceAPI::None, body);
}

}  // namespace

Expr buffer_address(int number) {
  return reinterpret(Halide::Handle(),
                     Load::make(Halide::UInt(64), buffers_name, number, {}, {}, const_true(), {}));
}

Stmt move_to_scratch(const Stmt& tile, Expr& bytes) {
  bytes = wide(0);
  return ScratchMover(bytes).mutate(tile);
}

Stmt loop_over_tiles(const Stmt& tile, const CpuKernel& scheduled, const TileShape& shape) {
  const Kernel& kernel = scheduled.kernel;
  Stmt body = tile;
  Expr tiles = 1;
  for (const int loop : scheduled.tiled_loops) {
    Expr number = Variable::make(Halide::Int(32), "tile") / tiles;
    if (loop != scheduled.tiled_loops.back()) number = number % shape.tiles[loop];
    const Expr start = number * shape.tile[loop];
    if (scheduled.holds_outputs) {
      const Expr origin = Variable::make(Halide::Int(32), origin_name(loop));
      body = LetStmt::make(overlap_name(loop), simplify(start) - origin, body);
    }
    body = LetStmt::make(origin_name(loop),
                         simplify(min(start, shape.extents[loop] - shape.tile[loop])), body);
    tiles = simplify(tiles * shape.tiles[loop]);
  }
  if (scheduled.tile_rule.room > 0) {
    const Expr task = Variable::make(Halide::Int(32), "task");
    body = make_loop("tile", task, select(shape.is_threaded, 1, tiles), false, body);
    body = make_loop("task", 0, select(shape.is_threaded, tiles, 1), true, body);
  } else if (!is_const_one(tiles)) {
    body = make_loop("tile", 0, tiles, scheduled.parallel_tiles, body);
  }
  for (auto number = static_cast<int>(kernel.inputs.size() + kernel.outputs.size());
       number-- > 0;) {
    body = LetStmt::make(buffer_name(kernel, number), buffer_address(number), body);
  }
  return body;
}

Stmt report_scratch(const Expr& bytes, bool for_each_worker) {
  constexpr int flag = offsetof(ScratchNeed, for_each_worker);
  const Stmt both =
      Block::make(Store::make("need", bytes, 0, {}, const_true(), {}),
                  Store::make("need", make_const(Halide::UInt(8), for_each_worker ? 1 : 0), flag,
                              {}, const_true(), {}));
  return LetStmt::make("need", buffer_address(0), both);
}

Stmt call_own_runtime(const Stmt& body) { return ContextPasser().mutate(body); }

}  // namespace tenfold::halide
