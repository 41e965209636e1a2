#include "codegen/src/halide/maths/elementwise.h"

#include <cstdint>
#include <cstring>
#include <limits>

#include "codegen/src/halide/maths/primitives.h"
#include "codegen/src/halide/maths/rare_path.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

Parts to_parts(const Value& value) {
  return {Lanes(value.real), value.imag.defined() ? Lanes(value.imag) : Lanes()};
}

Value to_value(const Parts& parts) {
  return {parts.real.expr(), parts.imag.has_type() ? parts.imag.expr() : Halide::Expr()};
}

Lanes equal(const Parts& a, const Parts& b) {
  return a.imag.has_type() ? (a.real == b.real) & (a.imag == b.imag) : a.real == b.real;
}

Lanes is_finite(DType dtype, const Parts& x) {
  if (!is_inexact(dtype)) return cast(bool_, x.real).like(1);
  const auto test = [](const Lanes& part) {
    return abs(part) < std::numeric_limits<double>::infinity();
  };
  return is_complex(dtype) ? test(x.real) & test(x.imag) : test(x.real);
}

FastPath compute(Op op, DType dtype, const Parts& a, const Parts& b) {
  switch (kind(dtype)) {
    case DTypeKind::Bool: return bool_primitive(op, a.real, b.real);
    case DTypeKind::Integer: return integer_primitive(op, a.real, b.real);
    case DTypeKind::Float: return float_primitive(op, a.real, b.real);
    case DTypeKind::Complex: return complex_primitive(op, a, b);
    case DTypeKind::Registered: break;
  }
  reject(op);
}

FastPath fast_path(Op op, DType dtype, DType result_dtype, std::span<const Value> operands) {
  const Parts a = to_parts(operands.front());
  const Parts b = to_parts(operands.back());
  switch (op) {
    case Op::Convert: return {convert(dtype, result_dtype, a)};
    case Op::Bitcast: return {{bitcast(result_dtype, a.real)}};
    case Op::Conj: return {is_complex(dtype) ? Parts{a.real, -a.imag} : a};
    case Op::Real: return {{a.real}};
    case Op::Imag: return {{a.real.like(a.imag)}};
    case Op::MakeComplex: return {{a.real, b.real}};
    case Op::IsNan: return {{!equal(a, a)}};
    case Op::IsFinite: return {{is_finite(dtype, a)}};
    case Op::Equal: return {{equal(a, b)}};
    case Op::NotEqual: return {{!equal(a, b)}};
    case Op::Where: {
      const Parts chosen = to_parts(operands[1]);
      return {{select(a.real, chosen.real, b.real),
               is_complex(dtype) ? select(a.real, chosen.imag, b.imag) : Lanes()}};
    }
    default: return compute(op, dtype, a, b);
  }
}

bool uses_fma(Op op, DType dtype) {
  switch (op) {
    case Op::Exp:
    case Op::Expm1:
    case Op::Log:
    case Op::Log1p:
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh:
    case Op::Log2:
    case Op::Log10:
    case Op::Tan:
    case Op::Asin:
    case Op::Acos:
    case Op::Atan2:
    case Op::Sinh:
    case Op::Cosh:
    case Op::Asinh:
    case Op::Acosh:
    case Op::Atanh:
    case Op::Erf:
    case Op::Erfc:
    case Op::Pow:
    case Op::FloorDivide:
    case Op::Remainder: return is_inexact(dtype);
    case Op::Abs:
    case Op::Sign:
    case Op::Sqrt:
    case Op::Rsqrt:
    case Op::Divide: return is_complex(dtype);
    default: return false;
  }
}

bool has_fma(const Halide::Target& target) {
  using Halide::Target;
  return target.arch != Target::X86 ||
         target.features_any_of(
             {Target::FMA, Target::AVX2, Target::AVX512, Target::AVX512_Skylake});
}

}  // namespace

void reject(Op op) {
  fail<InternalError>("internal error, please report it: {} has no generated code for its dtype",
                      info(op).name);
}

Halide::Type part_type(DType dtype) {
  const int width = 8 * static_cast<int>(itemsize(dtype));
  switch (kind(dtype)) {
    case DTypeKind::Bool: return Halide::Bool();
    case DTypeKind::Integer: return is_unsigned(dtype) ? Halide::UInt(width) : Halide::Int(width);
    case DTypeKind::Float: return is_half(dtype) ? Halide::UInt(width) : Halide::Float(width);
    case DTypeKind::Complex: return Halide::Float(width / 2);
    case DTypeKind::Registered: break;
  }
  reject(Op::Convert);
}

Value apply(Op op, DType operand_dtype, DType result_dtype, std::span<const Value> operands,
            const Halide::Target& target) {
  ensure(class_of(op) == OpClass::Elementwise && std::ssize(operands) == info(op).operands,
         "an elementwise primitive has the operands that the op table gives it");
  if (uses_fma(op, operand_dtype) && !has_fma(target)) {
    // An emulated FMA is slower than a whole call to the eager kernel.
    const Value unused = {operands[0].real,
                          is_complex(result_dtype) ? operands[0].imag : Halide::Expr()};
    return with_rare_path(op, operand_dtype, operands, unused,
                          Halide::Internal::const_false(unused.real.type().lanes()));
  }
  const auto [result, covered] = fast_path(op, operand_dtype, result_dtype, operands);
  if (!covered.has_type()) return to_value(result);
  return with_rare_path(op, operand_dtype, operands, to_value(result), covered.expr());
}

Value constant(DType dtype, const std::byte* bytes) {
  const Halide::Type type = part_type(dtype);
  if (type.is_bool()) return {Halide::Internal::make_bool(*bytes != std::byte{0})};
  const auto part = [&](const std::byte* at) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, at, type.bytes());
    return Halide::Internal::Reinterpret::make(
        type, Halide::Internal::UIntImm::make(Halide::UInt(type.bits()), bits));
  };
  return {part(bytes), is_complex(dtype) ? part(bytes + type.bytes()) : Halide::Expr()};
}

}  // namespace tenfold::halide
