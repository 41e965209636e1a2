#include "codegen/src/halide/maths/rare_path.h"

#include <bit>
#include <string>
#include <vector>

#include "runtime/src/generated_calls/rare_lanes.h"

namespace tenfold::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

/// Its arguments are the op, the dtype, the covered lanes, the fast result and the operands' parts.
constexpr const char* placeholder = "tenfold.rare_path";
constexpr const char* eager_function = "tenfold_compute_rare_lanes";

Expr concatenate(const std::vector<Expr>& parts) {
  return parts.size() == 1 ? parts[0] : ir::Shuffle::make_concat(parts);
}

/// Folds a mask of lanes that are `width` bits wide into one register, and tests that in one step.
/// A VectorReduce would pack it into bytes.
Expr any_lane(const Expr& mask, int width) {
  constexpr int register_bits = 256;
  const int lanes = mask.type().lanes();
  if (lanes == 1) return mask;
  const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes))) / 2;
  if (lanes == 2 * half && lanes * width <= register_bits) {
    const Halide::Type bits = Halide::UInt(lanes);
    return ir::NE::make(ir::Reinterpret::make(bits, mask), ir::UIntImm::make(bits, 0));
  }
  return any_lane(ir::Or::make(ir::Shuffle::make_slice(mask, 0, 1, half),
                               ir::Shuffle::make_slice(mask, lanes - half, 1, half)),
                  width);
}

/// Keeps the spills around the call, and the call itself, off the straight path.
Expr unlikely(const Expr& condition) {
  return ir::Call::make(Halide::Bool(), "llvm.expect.i1", {condition, ir::const_false()},
                        ir::Call::PureExtern);
}

/// Passes all the lanes through the stack, so that the code does not grow with their number.
Expr call_eager_kernel(const ir::Call& call) {
  const std::string name = ir::unique_name("rare_lanes");
  const int lanes = call.args[2].type().lanes();
  // With a second member of another type, the slot is aligned as the whole vector needs.
  const Expr slot = ir::Call::make(
      Halide::Handle(), ir::Call::make_struct,
      {concatenate({call.args.begin() + 4, call.args.end()}), ir::make_zero(Halide::UInt(8))},
      ir::Call::Intrinsic);
  const Expr run = ir::Call::make(
      Halide::Int(32), eager_function,
      {call.args[0], call.args[1], lanes, ir::Variable::make(Halide::Handle(), name)},
      ir::Call::Extern);
  const int count = call.type.lanes();
  const Expr result = ir::Load::make(call.type, name, count == 1 ? 0 : ir::Ramp::make(0, 1, count),
                                     {}, {}, ir::const_true(count), {});
  return ir::Let::make(
      name, slot,
      ir::Call::make(call.type, ir::Call::return_second, {run, result}, ir::Call::Intrinsic));
}

}  // namespace

Value with_rare_path(Op op, DType dtype, std::span<const Value> operands, const Value& fast,
                     const Expr& covered) {
  const Expr both = fast.imag.defined() ? concatenate({fast.real, fast.imag}) : fast.real;
  std::vector<Expr> arguments = {static_cast<int>(op), static_cast<int>(dtype), covered, both};
  for (const Value& operand : operands) {
    arguments.push_back(operand.real);
    if (operand.imag.defined()) arguments.push_back(operand.imag);
  }
  const Expr call = ir::Call::make(both.type(), placeholder, arguments, ir::Call::PureExtern);
  if (!fast.imag.defined()) return {call};
  const int lanes = covered.type().lanes();
  return {ir::Shuffle::make_slice(call, 0, 1, lanes),
          ir::Shuffle::make_slice(call, lanes, 1, lanes)};
}

Expr expand_rare_path(const Expr& expr) {
  const auto* call = expr.as<ir::Call>();
  if (call == nullptr || call->name != placeholder) return expr;
  const std::string rare_name = ir::unique_name("rare");
  const std::string fast_name = ir::unique_name("fast");
  const Expr rare = ir::Variable::make(call->args[2].type(), rare_name);
  const Expr fast = ir::Variable::make(call->type, fast_name);

  const Expr mask = concatenate(std::vector(call->type.lanes() / rare.type().lanes(), rare));
  const Expr mended = ir::Select::make(mask, call_eager_kernel(*call), fast);
  const Expr branch = ir::Call::make(call->type, ir::Call::if_then_else,
                                     {unlikely(any_lane(rare, call->type.bits())), mended, fast},
                                     ir::Call::Intrinsic);
  return ir::Let::make(fast_name, call->args[3],
                       ir::Let::make(rare_name, ir::Not::make(call->args[2]), branch));
}

std::vector<ExternalFunction> external_functions() {
  return {{eager_function, reinterpret_cast<void*>(&tenfold_compute_rare_lanes)}};
}

}  // namespace tenfold::halide
