#include "runtime/src/primitives/dtype_rules.h"

#include <string>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"

namespace tenfold {
namespace {

[[noreturn]] void throw_unaccepted(std::string_view op, Accepts accepts, DType dtype) {
  if (kind(dtype) == DTypeKind::Registered) {
    fail<DTypeError>(
        "{}: does not take {}, a registered dtype, whose arithmetic is left to extension ops", op,
        dtype);
  }
  std::string accepted;
  for (const auto& [sample, words] :
       {std::pair(bool_, "bools"), std::pair(int64, "integers"), std::pair(float64, "floats"),
        std::pair(complex128, "complex numbers")}) {
    if (is_accepted(accepts, sample))
      accepted += fmt::format("{}{}", accepted.empty() ? "" : ", ", words);
  }
  fail<DTypeError>(
      "{}: does not take {}, only {}; {}", op, dtype, accepted,
      is_complex(dtype) ? "take real(), imag() or abs() first" : "convert it with astype first");
}

void check_same_size(DType from, DType to) {
  check_dtype("bitcast", Accepts::Real, to);
  if (itemsize(from) != itemsize(to)) {
    fail<DTypeError>("bitcast: {} and {} differ in size", from, to);
  }
}

DType source_dtype(Op op, const Attributes& attributes) {
  if (op == Op::Size) return int64;
  if (op == Op::Iota) return std::get<IotaAttributes>(attributes).type.dtype;
  const auto& full = std::get<FullAttributes>(attributes);
  check_convertible(info(op).name, full.value.dtype(), full.type.dtype);
  if (kind(full.type.dtype) == DTypeKind::Registered)
    check_blank("full", full.value, full.type.dtype);
  check_placeable("full", full.type.dtype, full.type.device);
  return full.type.dtype;
}

/// The dtype of the operands that are neither a condition nor indices.
DType shared_dtype(Op op, const Refs<TensorType>& operands) {
  const std::string_view op_name = info(op).name;
  const bool has_indices = class_of(op) == OpClass::GatherScatter;
  const std::size_t first = op == Op::Where ? 1 : 0;
  if (op == Op::Where) check_dtype("where (condition)", Accepts::Bool, operands[0].dtype);
  if (has_indices && kind(operands[1].dtype) != DTypeKind::Integer) {
    fail<DTypeError>("{}: indices must be integers, not {}", op_name, operands[1].dtype);
  }
  const DType dtype = operands[first].dtype;
  for (std::size_t i = has_indices ? 2 : first + 1; i < operands.size(); ++i) {
    if (operands[i].dtype != dtype) {
      fail<DTypeError>("{}: operands must share a dtype, but are {} and {}", op_name, dtype,
                       operands[i].dtype);
    }
  }
  return dtype;
}

}  // namespace

void check_dtype(std::string_view op, Accepts accepts, DType dtype) {
  if (!is_accepted(accepts, dtype)) throw_unaccepted(op, accepts, dtype);
}

void check_convertible(std::string_view op, DType from, DType to) {
  if (is_complex(from) && !is_complex(to) && to != bool_) {
    fail<DTypeError>("{}: converting {} to {} would drop the imaginary part; take real() first", op,
                     from, to);
  }
}

void check_placeable(std::string_view op, DType dtype, Device device) {
  if (kind(dtype) == DTypeKind::Registered && !device.is_cpu()) {
    fail<UnsupportedError>("{}: {} is a registered dtype, whose tensors stay on the CPU", op,
                           dtype);
  }
}

DType infer_dtype(Op op, const Attributes& attributes, const Refs<TensorType>& operands) {
  const OpInfo& facts = info(op);
  const DType dtype = operands.empty() ? source_dtype(op, attributes) : shared_dtype(op, operands);
  check_dtype(facts.name, facts.accepts, dtype);
  switch (facts.yields) {
    case Yields::Same: return dtype;
    case Yields::Bool: return bool_;
    case Yields::Index: return int64;
    case Yields::RealPart: return real_dtype(dtype);
    case Yields::Complex: return result_type(dtype, complex64);
    case Yields::Stated: break;
  }
  if (operands.empty()) return dtype;
  const DType stated = std::get<ConvertAttributes>(attributes).dtype;
  check_dtype(facts.name, Accepts::Any, stated);
  if (op == Op::Bitcast) check_same_size(dtype, stated);
  check_convertible(facts.name, dtype, stated);
  return stated;
}

}  // namespace tenfold
