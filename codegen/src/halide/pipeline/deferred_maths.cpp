#include "codegen/src/halide/pipeline/deferred_maths.h"

#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"

namespace tenfold::halide {

using Halide::Expr;
using Halide::Internal::Call;

Value DeferredMaths::calls(const std::string& name, Meaning meaning,
                           const std::vector<Expr>& arguments) {
  const auto call = [&](const std::string& part_name, bool imaginary) {
    meaning.imaginary_part = imaginary;
    meanings_.emplace(part_name, meaning);
    return Call::make(part_type(meaning.result_dtype), part_name, arguments, Call::PureExtern);
  };
  if (!is_complex(meaning.result_dtype)) return {call(name, false), {}};
  return {call(name + ".real", false), call(name + ".imag", true)};
}

Value DeferredMaths::apply(Op op, DType operand_dtype, DType result_dtype,
                           std::span<const Value> operands) {
  Meaning meaning{.result_dtype = result_dtype, .op = op, .operand_dtype = operand_dtype};
  std::vector<Expr> arguments;
  for (const Value& operand : operands) {
    meaning.operand_is_complex.push_back(operand.imag.defined());
    arguments.push_back(operand.real);
    if (operand.imag.defined()) arguments.push_back(operand.imag);
  }
  std::string name = fmt::format("{}.{}", info(op).name, operand_dtype);
  if (info(op).yields == Yields::Stated) name += fmt::format(".{}", result_dtype);
  return calls(name, std::move(meaning), arguments);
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
  auto next = arguments.begin();
  for (const bool complex : meaning.operand_is_complex) {
    operands.push_back({*next, complex ? *(next + 1) : Expr()});
    next += complex ? 2 : 1;
  }
  const Value result = operands.empty()
                           ? halide::constant(meaning.result_dtype, meaning.bytes.data())
                           : halide::apply(meaning.op, meaning.operand_dtype, meaning.result_dtype,
                                           operands, target);
  return meaning.imaginary_part ? result.imag : result.real;
}

}  // namespace tenfold::halide
