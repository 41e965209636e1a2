#include "codegen/src/halide/pipeline/deferred_maths.h"

#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"

namespace tenfold::halide {

using Halide::Expr;
using namespace Halide::Internal;
using Halide::Internal::Call;

namespace {

/// Where it can, this undoes a conversion or loads the right type, instead of converting.
Expr from_carrier(const Expr& bits, Halide::Type scalar) {
  const Halide::Type type = scalar.with_lanes(bits.type().lanes());
  if (const auto* const cast = bits.as<Cast>(); cast && cast->value.type() == type)
    return cast->value;
  if (type.is_bool()) return NE::make(bits, make_zero(bits.type()));
  if (const auto* const same = bits.as<Reinterpret>(); same && same->value.type() == type)
    return same->value;
  if (const auto* const copies = bits.as<Broadcast>()) {
    return Broadcast::make(from_carrier(copies->value, scalar), copies->lanes);
  }
  if (const auto* const load = bits.as<Load>()) {
    return Load::make(type, load->name, load->index, load->image, load->param, load->predicate,
                      load->alignment);
  }
  return Reinterpret::make(type, bits);
}

}  // namespace

Halide::Type carrier_type(DType dtype) {
  return Halide::UInt(8 * static_cast<int>(itemsize(real_dtype(dtype))));
}

Value DeferredMaths::calls(const std::string& name, Meaning meaning,
                           const std::vector<Expr>& arguments) {
  const auto call = [&](const std::string& part_name, bool imaginary) {
    meaning.imaginary_part = imaginary;
    meanings_.emplace(part_name, meaning);
    // Halide bounds a pure call of scalars by the call itself with its lets substituted, which
    // takes exponential time on a chain of shared values.
    return Call::make(carrier_type(meaning.result_dtype), part_name, arguments, Call::Extern);
  };
  if (!is_complex(meaning.result_dtype)) return {call(name, false), {}};
  return {call(name + ".real", false), call(name + ".imag", true)};
}

Value DeferredMaths::apply(Op op, const std::vector<DType>& operand_dtypes, DType result_dtype,
                           std::span<const Value> operands) {
  std::vector<Expr> arguments;
  for (const Value& operand : operands) {
    arguments.push_back(operand.real);
    if (operand.imag.defined()) arguments.push_back(operand.imag);
  }
  std::string name = fmt::format("{}.{}", info(op).name, operand_dtypes.back());
  if (info(op).yields == Yields::Stated) name += fmt::format(".{}", result_dtype);
  return calls(name, {.result_dtype = result_dtype, .op = op, .operand_dtypes = operand_dtypes},
               arguments);
}

Value DeferredMaths::constant(DType dtype, const ElementBytes& bytes) {
  return calls(fmt::format("{}.{}", dtype, to_hexadecimal(bytes, dtype)),
               {.result_dtype = dtype, .bytes = bytes}, {});
}

Expr DeferredMaths::expand(const Call& call, const std::vector<Expr>& arguments,
                           const Halide::Target& target) const {
  const auto found = meanings_.find(call.name);
  if (found == meanings_.end()) return {};
  const Meaning& meaning = found->second;
  std::vector<Value> operands;
  operands.reserve(meaning.operand_dtypes.size());
  auto next = arguments.begin();
  for (const DType dtype : meaning.operand_dtypes) {
    const auto part = [&] { return from_carrier(*next++, part_type(dtype)); };
    operands.push_back({part(), is_complex(dtype) ? part() : Expr()});
  }
  const Value result = operands.empty()
                           ? halide::constant(meaning.result_dtype, meaning.bytes.data())
                           : halide::apply(meaning.op, meaning.operand_dtypes.back(),
                                           meaning.result_dtype, operands, target);
  const Expr& part = meaning.imaginary_part ? result.imag : result.real;
  return part.type().is_bool() ? Cast::make(call.type, part) : Reinterpret::make(call.type, part);
}

}  // namespace tenfold::halide
