#include <utility>

#include "codegen/src/halide/statement/statement_passes.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

constexpr int most_unshielded = 48;

class Shielder : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Load* load) override {
    const auto* const ramp = load->index.as<Ramp>();
    if (load->name.starts_with("in") && (ramp == nullptr || !is_const_one(ramp->stride))) {
      scalar_loads_ += load->type.lanes();
    }
    return IRMutator::visit(load);
  }

  Stmt visit(const For* loop) override {
    const int outside = std::exchange(scalar_loads_, 0);
    Stmt body = mutate(loop->body);
    if (std::exchange(scalar_loads_, outside) > most_unshielded) {
      // Not the context: a task that names it captures its parent's, and with it the scratch.
      const Expr start = Variable::make(Halide::Handle(), buffers_name);
      const Expr prefetch =
          Call::make(Halide::UInt(8), Call::prefetch, {start, 0, 1, 1}, Call::Intrinsic);
      body = Block::make(Evaluate::make(prefetch), body);
    }
    return For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy,
                     loop->device_api, body);
  }

  int scalar_loads_ = 0;
};

}  // namespace

Stmt shield_gathers(const Stmt& tile) { return Shielder().mutate(tile); }

}  // namespace tenfold::halide
