#include "codegen/src/cuda/spelling.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/widening.h"

namespace tenfold::gpu {
namespace {

using Operands = std::span<const std::string>;

template <class T>
T read(const ElementBytes& bytes, std::size_t position = 0) {
  T value;
  std::memcpy(&value, bytes.data() + position * sizeof(T), sizeof(T));
  return value;
}

template <class T>
std::string integer_literal(T value, std::string_view suffix) {
  // C++ has no negative literals, and the least integer's negative does not fit.
  if (value == std::numeric_limits<T>::min()) return fmt::format("({}{} - 1)", value + 1, suffix);
  return value < 0 ? fmt::format("({}{})", value, suffix) : fmt::format("{}{}", value, suffix);
}

/// Decimal where every compiler reads that back exactly, and otherwise the bits.
template <class T, class Bits>
std::string float_literal(Bits bits) {
  constexpr bool is_single = sizeof(T) == 4;
  const T value = std::bit_cast<T>(bits);
  // Only bits tell a zero from a subnormal, whatever the host's floating-point mode is.
  if (std::isnormal(value) || static_cast<Bits>(bits << 1) == 0) {
    std::string text = fmt::format("{}", value);
    double through_double = 0;
    std::from_chars(text.data(), text.data() + text.size(), through_double);
    if (static_cast<T>(through_double) == value) {
      if (text.find_first_of(".e") == std::string::npos) text += ".0";
      if (is_single) text += 'F';
      return text.starts_with('-') ? "(" + text + ")" : text;
    }
  }
  return fmt::format("tn::from_bits({:#x}{})", bits, is_single ? "U" : "ULL");
}

std::string part_literal(const ElementBytes& bytes, DType dtype, std::size_t part) {
  return real_dtype(dtype) == float32 ? float_literal<float>(read<std::uint32_t>(bytes, part))
                                      : float_literal<double>(read<std::uint64_t>(bytes, part));
}

std::string call(std::string_view function, Operands operands) {
  std::string list;
  for (const std::string& operand : operands) list += (list.empty() ? "" : ", ") + operand;
  return fmt::format("{}({})", function, list);
}

/// In parentheses, unless it is a name, a number, a member or a simple element.
std::string enclosed(const std::string& operand) {
  const bool is_plain = std::ranges::all_of(operand, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '[' || c == ']';
  });
  return is_plain ? operand : "(" + operand + ")";
}

std::string infix(std::string_view symbol, Operands operands) {
  return fmt::format("({} {} {})", enclosed(operands[0]), symbol, enclosed(operands[1]));
}

[[noreturn]] void reject(Op op, DType result) {
  fail<InternalError>("internal error, please report it: {} cannot give {} elementwise on a GPU",
                      info(op).name, result);
}

std::string conversion(DType result, Operands operands) {
  const std::string x = call("tn::number", operands);
  if (result == bool_) return fmt::format("(!tn::is_zero({}))", x);
  if (result == uint8) return fmt::format("static_cast<tn::byte>(tn::to_integer<tn::u8>({}))", x);
  if (is_half(result)) return fmt::format("tn::to_{}({})", result, x);
  const std::string_view function = is_complex(result)   ? "tn::to_complex"
                                    : is_inexact(result) ? "static_cast"
                                                         : "tn::to_integer";
  return fmt::format("{}<{}>({})", function, value_type(result), x);
}

std::string through_float64(std::string_view function, DType result, Operands operands) {
  std::vector<std::string> widened;
  for (const std::string& operand : operands)
    widened.push_back("static_cast<tn::f64>(" + operand + ")");
  return fmt::format("static_cast<{}>(::{})", value_type(result), call(function, widened));
}

std::string bool_primitive(Op op, Operands operands) {
  switch (op) {
    case Op::Abs:
    case Op::Conj: return enclosed(operands[0]);
    case Op::IsNan: return call("tn::is_nan", operands);
    case Op::IsFinite: return call("tn::is_finite", operands);
    case Op::LogicalNot: return "(!" + enclosed(operands[0]) + ")";
    case Op::Maximum:
    case Op::LogicalOr: return infix("||", operands);
    case Op::Minimum:
    case Op::LogicalAnd: return infix("&&", operands);
    case Op::Equal: return call("tn::equal", operands);
    case Op::NotEqual: return "(!" + call("tn::equal", operands) + ")";
    case Op::Less: return infix("<", operands);
    case Op::LessEqual: return infix("<=", operands);
    default: reject(op, bool_);
  }
}

std::string integer_primitive(Op op, DType result, Operands operands) {
  switch (op) {
    case Op::Conj: return enclosed(operands[0]);
    case Op::BitwiseAnd: return infix("&", operands);
    case Op::BitwiseOr: return infix("|", operands);
    case Op::BitwiseXor: return infix("^", operands);
    case Op::ShiftLeft:
    case Op::ShiftRight:
    case Op::Threefry:
    case Op::Negative:
    case Op::Abs:
    case Op::Sign:
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::FloorDivide:
    case Op::Remainder:
    case Op::Pow:
    case Op::Maximum:
    case Op::Minimum: return call(fmt::format("tn::integer_{}", info(op).name), operands);
    default: reject(op, result);
  }
}

std::string float_primitive(Op op, DType result, Operands operands) {
  switch (op) {
    case Op::Conj: return enclosed(operands[0]);
    case Op::Negative: return "(-" + enclosed(operands[0]) + ")";
    case Op::Abs: return call("tn::magnitude", operands);
    case Op::Add: return infix("+", operands);
    case Op::Subtract: return infix("-", operands);
    case Op::Multiply: return infix("*", operands);
    case Op::Divide: return infix("/", operands);
    case Op::Round: return call(result == float32 ? "::rintf" : "::rint", operands);
    // NVIDIA's float32 forms of these are less accurate than Tenfold promises.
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
    case Op::Lgamma: return through_float64(info(op).name, result, operands);
    // NVIDIA states at most 2 ULP for each of these, and at most 5 for erfc.
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Log2:
    case Op::Exp:
    case Op::Expm1:
    case Op::Log:
    case Op::Log1p:
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh:
    case Op::Sqrt:
    case Op::Erf:
    case Op::Erfc:
      return call(fmt::format("::{}{}", info(op).name, result == float32 ? "f" : ""), operands);
    case Op::Sign:
    case Op::Rsqrt:
    case Op::ChainMultiply:
    case Op::FloorDivide:
    case Op::Remainder:
    case Op::Pow:
    case Op::Maximum:
    case Op::Minimum: return call(fmt::format("tn::float_{}", info(op).name), operands);
    default: reject(op, result);
  }
}

std::string through_complex128(std::string_view function, Operands operands) {
  std::vector<std::string> widened;
  for (const std::string& operand : operands) widened.push_back("tn::widen(" + operand + ")");
  return "tn::narrow(" + call(function, widened) + ")";
}

std::string complex_primitive(Op op, DType result, Operands operands) {
  const std::string function = fmt::format("tn::complex_{}", info(op).name);
  switch (op) {
    case Op::MakeComplex: return call("tn::make_complex", operands);
    case Op::Negative:
    case Op::Conj:
    case Op::Exp:
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::ChainMultiply:
    case Op::Divide:
    case Op::Where: return call(function, operands);
    case Op::Sign:
    case Op::Expm1:
    case Op::Log:
    case Op::Log1p:
    case Op::Sin:
    case Op::Cos:
    case Op::Tanh:
    case Op::Sqrt:
    case Op::Rsqrt:
    case Op::Pow:
      return result == complex64 ? through_complex128(function, operands)
                                 : call(function, operands);
    default: reject(op, result);
  }
}

}  // namespace

std::string_view value_type(DType dtype) {
  switch (dtype) {
    case DType::Bool: return "bool";
    case DType::Int32: return "tn::i32";
    case DType::Int64: return "tn::i64";
    case DType::Float32: return "tn::f32";
    case DType::Float64: return "tn::f64";
    case DType::Complex64: return "tn::c64";
    case DType::Complex128: return "tn::c128";
    case DType::Int8: return "tn::i8";
    case DType::Int16: return "tn::i16";
    case DType::UInt8: return "tn::byte";
    case DType::UInt16: return "tn::u16";
    case DType::UInt32: return "tn::u32";
    case DType::UInt64: return "tn::u64";
    case DType::Float16: return "tn::f16";
    case DType::BFloat16: return "tn::bf16";
  }
  fail<UnsupportedError>("{} is a registered dtype, which has no kernels on a GPU", dtype);
}

std::string_view stored_type(DType dtype) { return dtype == bool_ ? "tn::u8" : value_type(dtype); }

std::string literal(const ElementBytes& bytes, DType dtype) {
  if (!is_working(dtype)) {
    const std::string_view type = value_type(dtype);
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), itemsize(dtype));
    return fmt::format("static_cast<{}>({:#x}ULL)", type, bits);
  }
  switch (kind(dtype)) {
    case DTypeKind::Bool: return bytes[0] != std::byte{0} ? "true" : "false";
    case DTypeKind::Integer:
      return dtype == int32 ? integer_literal(read<std::int32_t>(bytes), "")
                            : integer_literal(read<std::int64_t>(bytes), "LL");
    case DTypeKind::Float: return part_literal(bytes, dtype, 0);
    case DTypeKind::Complex:
    case DTypeKind::Registered: break;
  }
  return fmt::format("{}{{{}, {}}}", value_type(dtype), part_literal(bytes, dtype, 0),
                     part_literal(bytes, dtype, 1));
}

std::string apply(Op op, DType result, Operands operands) {
  if (class_of(op) != OpClass::Elementwise) reject(op, result);
  ensure(std::ssize(operands) == info(op).operands, "a primitive is given all its operands");
  if (op == Op::Convert) return conversion(result, operands);
  if (op == Op::Bitcast)
    return call(fmt::format("tn::same_bits<{}>", value_type(result)), operands);
  if (is_complex(result)) return complex_primitive(op, result, operands);
  if (op == Op::Real) return call("tn::real_part", operands);
  if (op == Op::Imag) return call("tn::imag_part", operands);
  if (op == Op::Where) return call("tn::where", operands);
  if (result == bool_) return bool_primitive(op, operands);
  return is_inexact(result) ? float_primitive(op, result, operands)
                            : integer_primitive(op, result, operands);
}

}  // namespace tenfold::gpu
