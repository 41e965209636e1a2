#include <cstddef>
#include <string>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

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
