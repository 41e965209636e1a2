#include "codegen/src/halide/maths/rare_path.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "runtime/src/generated_calls/rare_lanes.h"

namespace tenfold::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

constexpr const char* placeholder = "tenfold.rare_path";
// Where its arguments are. The parts of all the operands come last.
constexpr int op_at = 0;
constexpr int dtype_at = 1;
constexpr int rare_at = 2;
constexpr int any_rare_at = 3;
constexpr int fast_at = 4;
constexpr int operands_at = 5;

constexpr const char* eager_function = "tenfold_compute_rare_lanes";

Expr concatenate(const std::vector<Expr>& parts) {
  return parts.size() == 1 ? parts[0] : ir::Shuffle::make_concat(parts);
}

/// Some lanes of a mask, made by comparing those lanes alone. To take them from a mask that spans
/// several registers, LLVM would pack it into bytes.
Expr slice_mask(const Expr& mask, int first, int lanes) {
  const auto slice = [&](const Expr& x) { return ir::Shuffle::make_slice(x, first, 1, lanes); };
  const auto recur = [&](const Expr& x) { return slice_mask(x, first, lanes); };
  if (const auto* node = mask.as<ir::LT>()) return ir::LT::make(slice(node->a), slice(node->b));
  if (const auto* node = mask.as<ir::LE>()) return ir::LE::make(slice(node->a), slice(node->b));
  if (const auto* node = mask.as<ir::EQ>()) return ir::EQ::make(slice(node->a), slice(node->b));
  if (const auto* node = mask.as<ir::Not>()) return ir::Not::make(recur(node->a));
  if (const auto* node = ir::Call::as_intrinsic(mask, {ir::Call::bitwise_and})) {
    return ir::And::make(recur(node->args[0]), recur(node->args[1]));
  }
  if (const auto* node = ir::Call::as_intrinsic(mask, {ir::Call::bitwise_or})) {
    return ir::Or::make(recur(node->args[0]), recur(node->args[1]));
  }
  return slice(mask);
}

/// Folds a mask on lanes that are `width` bits wide into one register, and tests that in one step.
Expr any_lane(const Expr& mask, int width) {
  constexpr int register_bits = 256;
  const int lanes = mask.type().lanes();
  if (lanes == 1) return mask;
  const int step =
      std::min(register_bits / width, static_cast<int>(std::bit_floor<unsigned>(lanes)));
  Expr folded = step == lanes ? mask : slice_mask(mask, lanes - step, step);
  for (int first = 0; first < lanes - step; first += step) {
    folded = ir::Or::make(folded, slice_mask(mask, first, step));
  }
  const Halide::Type bits = Halide::UInt(step);
  return ir::NE::make(ir::Reinterpret::make(bits, folded), ir::UIntImm::make(bits, 0));
}

/// Keeps the spills around the call, and the call itself, off the straight path.
Expr unlikely(const Expr& condition) {
  return ir::Call::make(Halide::Bool(), "llvm.expect.i1", {condition, ir::const_false()},
                        ir::Call::PureExtern);
}

/// Passes all the lanes through the stack, so that the code does not grow with their number.
Expr call_eager_kernel(const ir::Call& call) {
  const std::string name = ir::unique_name("rare_lanes");
  const int lanes = call.args[rare_at].type().lanes();
  // With a second member of another type, the slot is aligned as the whole vector needs.
  const Expr slot = ir::Call::make(Halide::Handle(), ir::Call::make_struct,
                                   {concatenate({call.args.begin() + operands_at, call.args.end()}),
                                    ir::make_zero(Halide::UInt(8))},
                                   ir::Call::Intrinsic);
  const Expr run = ir::Call::make(
      Halide::Int(32), eager_function,
      {call.args[op_at], call.args[dtype_at], lanes, ir::Variable::make(Halide::Handle(), name)},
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
  const Expr rare = ir::Not::make(covered);
  std::vector<Expr> arguments = {lasting_number(op), lasting_number(dtype), rare,
                                 any_lane(rare, both.type().bits()), both};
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
  const std::string name = ir::unique_name("fast");
  const Expr fast = ir::Variable::make(call->type, name);
  const Expr& rare = call->args[rare_at];
  const Expr mask = concatenate(std::vector(call->type.lanes() / rare.type().lanes(), rare));
  const Expr mended = ir::Select::make(mask, call_eager_kernel(*call), fast);
  return ir::Let::make(
      name, call->args[fast_at],
      ir::Call::make(call->type, ir::Call::if_then_else,
                     {unlikely(call->args[any_rare_at]), mended, fast}, ir::Call::Intrinsic));
}

std::vector<ExternalFunction> external_functions() {
  return {{eager_function, reinterpret_cast<void*>(&tenfold_compute_rare_lanes)}};
}

}  // namespace tenfold::halide
