#include "schedules/src/kernel/kernel.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/core/visit_dtype.h"
#include "runtime/src/executable/program.h"
#include "schedules/src/kernel/size_algebra.h"

namespace tenfold {
namespace {

using Kind = KernelValue::Kind;

Scalar extreme(DType dtype, bool greatest) {
  return visit_working_dtype(dtype, [&]<class T>(std::type_identity<T>) -> Scalar {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) return greatest ? Limits::infinity() : -Limits::infinity();
    return greatest ? Limits::max() : Limits::lowest();
  });
}

DType operand_dtype(const Kernel& kernel, const KernelValue& value) {
  return kernel.values[value.operands.back()].dtype;
}

std::string names(LoopSet loops) {
  std::string text;
  for (const int loop : members(loops)) text += fmt::format(" i{}", loop);
  return text;
}

std::string definition(const KernelValue& value) {
  std::string operands;
  for (const ValueId operand : value.operands) operands += fmt::format(" v{}", operand);
  switch (value.kind) {
    case Kind::Constant: return to_hexadecimal(value.bytes, value.dtype);
    case Kind::Counter: return to_string(value.index);
    case Kind::Load:
      return fmt::format("in{}[{}]{}", value.buffer, to_string(value.index), operands);
    case Kind::Choose: return fmt::format("choose [{} >= 0]{}", to_string(value.index), operands);
    case Kind::Apply: return fmt::format("{}{}", info(value.op).name, operands);
    case Kind::Reduce: break;
  }
  return fmt::format("{}{} over{}", info(value.op).name, operands, names(value.reduced));
}

void map_sizes(Kernel& kernel, const SizeMap& map) {
  for (Dim& extent : kernel.extents) extent = map(extent);
  for (KernelValue& value : kernel.values) value.index = value.index.with_sizes(map);
  for (KernelOutput& output : kernel.outputs) output.index = output.index.with_sizes(map);
}

}  // namespace

ValueId Kernel::add(KernelValue value) {
  value.loops = value.index.loops();
  for (const ValueId operand : value.operands) value.loops |= values[operand].loops;
  value.loops &= ~value.reduced;
  values.push_back(std::move(value));
  return size() - 1;
}

double iterations(const std::vector<std::int64_t>& extents, LoopSet loops) {
  double product = 1;
  for (const int loop : members(loops)) product *= static_cast<double>(extents[loop]);
  return product;
}

double iterations(const std::vector<Dim>& extents, LoopSet loops) {
  double product = 1;
  for (const int loop : members(loops)) product *= static_cast<double>(estimate(extents[loop]));
  return product;
}

void for_each_sum(const Kernel& kernel, const std::function<void(const LoopIndex&)>& visitor) {
  for (const KernelValue& value : kernel.values) value.index.for_each_sum(visitor);
  for (const KernelOutput& output : kernel.outputs) output.index.for_each_sum(visitor);
}

std::vector<Dim> symbols_of(const Kernel& kernel) {
  std::vector<Dim> symbols;
  for (const Dim extent : kernel.extents) collect_symbols(extent, symbols);
  const auto collect = [&](const LoopIndex& sum) {
    collect_symbols(sum.constant(), symbols);
    for (const auto& [atom, factor] : sum.terms()) {
      for (const Dim size : {factor, atom.divisor, atom.low, atom.high})
        collect_symbols(size, symbols);
    }
  };
  for_each_sum(kernel, collect);
  return symbols;
}

std::vector<Dim> take_symbols(Kernel& kernel) {
  std::vector<Dim> symbols = symbols_of(kernel);
  if (symbols.empty()) return symbols;
  Substitution renamed;
  for (const Dim old : symbols) renamed.emplace(to_string(old), step_symbol(renamed.size()));
  map_sizes(kernel, [&](Dim size) { return substitute(size, renamed); });
  return symbols;
}

ElementBytes element_bytes(const Scalar& value, DType dtype) {
  ElementBytes bytes{};
  const Tensor element = make_scalar(value, dtype);
  std::memcpy(bytes.data(), TensorImpl::of(element).data, itemsize(dtype));
  return bytes;
}

std::string to_hexadecimal(const ElementBytes& bytes, DType dtype) {
  std::string text = "0x";
  for (std::size_t i = itemsize(dtype); i-- > 0;) {
    text += fmt::format("{:02x}", std::to_integer<int>(bytes[i]));
  }
  return text;
}

Op combiner(Op reduction) {
  switch (reduction) {
    case Op::Sum: return Op::Add;
    case Op::Prod: return Op::Multiply;
    case Op::Max: return Op::Maximum;
    case Op::Min: return Op::Minimum;
    case Op::Any: return Op::LogicalOr;
    case Op::All: return Op::LogicalAnd;
    default: fail<InternalError>("{} is not a reduction", info(reduction).name);
  }
}

ElementBytes identity(Op reduction, DType dtype) {
  if (reduction == Op::Max || reduction == Op::Min) {
    return element_bytes(extreme(dtype, reduction == Op::Min), dtype);
  }
  return element_bytes(reduction == Op::Prod || reduction == Op::All, dtype);
}

int cost_of(Op op, DType operand_dtype) {
  if (!is_complex(operand_dtype)) return info(op).cost;
  if (op == Op::Abs || op == Op::Sign) return 3 * info(Op::Sqrt).cost;
  return info(op).cost * (op == Op::Multiply ? 6 : info(op).cost > 1 ? 4 : 2);
}

int cost_of(const Kernel& kernel, const KernelValue& value) {
  switch (value.kind) {
    case Kind::Constant: return 0;
    case Kind::Counter:
    case Kind::Choose: return 1;
    case Kind::Load: return value.operands.empty() ? 0 : info(Op::Gather).cost;
    case Kind::Apply:
    case Kind::Reduce: break;
  }
  return cost_of(value.op, operand_dtype(kernel, value));
}

double flops(const Kernel& kernel) {
  double total = 0;
  for (const KernelValue& value : kernel.values) {
    if (value.kind != Kind::Apply && value.kind != Kind::Reduce) continue;
    const Op op = value.kind == Kind::Reduce ? combiner(value.op) : value.op;
    if (info(op).cost == 0) continue;
    const int complex_factor = op == Op::Multiply ? 6 : op == Op::Divide ? 11 : 2;
    total += iterations(kernel.extents, value.loops | value.reduced) *
             (is_complex(operand_dtype(kernel, value)) ? complex_factor : 1);
  }
  return total;
}

std::vector<Dim> index_bounds(const Kernel& kernel) {
  std::vector<Dim> bounds = kernel.extents;
  const auto add = [&](const LoopIndex& sum) {
    // Every partial sum must fit, in whatever order the terms are added.
    Dim reach = magnitude(sum.constant());
    for (const auto& [atom, factor] : sum.terms()) {
      const Dim furthest =
          atom.low == 0 ? atom.high : maximum(magnitude(atom.low), magnitude(atom.high));
      reach = reach + magnitude(factor) * furthest;
      // A symbolic atom may have only one value, and then the product bounds neither of these.
      for (const Dim size : {factor, atom.divisor}) bounds.push_back(magnitude(size));
    }
    bounds.push_back(reach);
  };
  for_each_sum(kernel, add);
  return bounds;
}

std::string to_string(const Kernel& kernel) {
  std::string text = "loops";
  for (std::size_t loop = 0; loop < kernel.extents.size(); ++loop) {
    text += fmt::format(" i{}<{}", loop, kernel.extents[loop]);
  }
  text += '\n';
  for (ValueId id = 0; id < kernel.size(); ++id) {
    text +=
        fmt::format("v{}: {} = {}\n", id, kernel.values[id].dtype, definition(kernel.values[id]));
  }
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    const KernelOutput& output = kernel.outputs[i];
    text += fmt::format("out{}[{}] = v{}\n", i, to_string(output.index), output.value);
  }
  return text;
}

}  // namespace tenfold
