#include "runtime/src/files/value_records.h"

#include <bit>
#include <cstring>
#include <sstream>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/dim_polynomial.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are saved as they lie");

using symbolic::Atom;

/// A symbol, or an op on two sizes.
struct Factor {
  Atom::Kind kind = {};
  std::string name = {};
  Dim left = 0;
  Dim right = 0;

  Dim value() const {
    return kind == Atom::Kind::Symbol ? symbol(name) : symbolic::combine(kind, left, right);
  }
};

void transcribe(Archive& archive, Factor& factor) {
  archive.choice("op on sizes", factor.kind,
                 {{"symbol", Atom::Kind::Symbol},
                  {"floor_divide", Atom::Kind::Quotient},
                  {"remainder", Atom::Kind::Remainder},
                  {"minimum", Atom::Kind::Minimum},
                  {"maximum", Atom::Kind::Maximum}});
  archive.field(1, factor.name, {});
  archive.field(2, factor.left, {});
  archive.field(3, factor.right, {});
  archive.end();
}

/// A sum of integer multiples of products. It is built again by arithmetic, so it takes whatever
/// form this release holds to be canonical.
void transcribe_expression(Archive& archive, Dim& size) {
  std::vector<std::pair<std::int64_t, std::vector<Factor>>> terms;
  if (!archive.is_reading()) {
    for (const auto& [monomial, coefficient] : symbolic::expand(size)) {
      std::vector<Factor>& factors = terms.emplace_back(coefficient, 0).second;
      for (const Atom* atom : monomial) {
        factors.push_back({atom->kind, atom->kind == Atom::Kind::Symbol ? atom->text : "",
                           atom->left, atom->right});
      }
    }
  }
  transcribe(archive, terms);
  if (!archive.is_reading()) return;
  size = 0;
  for (const auto& [coefficient, factors] : terms) {
    Dim term = coefficient;
    for (const Factor& factor : factors) term = term * factor.value();
    size = size + term;
  }
}

std::string_view bytes_of(const Tensor& dense) {
  const TensorImpl& impl = TensorImpl::of(dense);
  return {reinterpret_cast<const char*>(impl.data),
          static_cast<std::size_t>(byte_count(impl.type))};
}

Pool::Piece add_elements(Pool& pool, const Tensor& constant) {
  if (constant.device().is_cpu() && constant.is_contiguous()) return pool.add(bytes_of(constant));
  const Tensor dense = allocate_tensor({constant.dtype(), constant.shape()});
  transfer_array(constant.device(), array_of(constant, "save"), cpu(), TensorImpl::of(dense).data);
  return pool.add(bytes_of(dense));
}

Tensor tensor_of(const TensorType& type, std::string_view elements) {
  if (byte_count(type) != std::ssize(elements)) {
    fail<FileError>("it is malformed: a constant of type {} has {} bytes", to_string(type),
                    elements.size());
  }
  Tensor constant = allocate_tensor(type);
  if (!elements.empty()) {
    std::memcpy(TensorImpl::of(constant).data, elements.data(), elements.size());
  }
  return constant;
}

}  // namespace

void transcribe(Archive& archive, DType& dtype) {
  std::string text(name(dtype));
  if (kind(dtype) == DTypeKind::Registered) {
    text += fmt::format(" {} {}", itemsize(dtype), detail::facts(dtype).alignment);
  }
  archive.text(text);
  if (!archive.is_reading()) return;
  if (const std::optional<DType> built_in = find_built_in_dtype(text)) {
    dtype = *built_in;
    return;
  }
  // A registered dtype has its size and alignment after its name.
  std::istringstream words(text);
  std::string registered;
  std::size_t bytes = 0;
  std::size_t alignment = 0;
  if (!(words >> registered >> bytes >> alignment) || !words.eof())
    archive.refuse_unknown("dtype", text);
  try {
    dtype = register_dtype(registered, bytes, alignment);
  } catch (const ArgumentError& error) {
    fail<FileError>("it has a dtype that this program cannot use: {}", error.what());
  }
}

void transcribe(Archive& archive, Dim& size) {
  // Most sizes are small integers, so those need no further tag.
  constexpr std::int64_t expression = -1;
  std::int64_t number = size.is_static() ? size.value() : expression;
  if (size.is_static() && number < 0) --number;
  transcribe(archive, number);
  if (number == expression) {
    archive.shared(size, size.bits(), [&] { transcribe_expression(archive, size); });
  } else {
    size = number < 0 ? number + 1 : number;
  }
}

void transcribe(Archive& archive, Device& device) {
  if (device.kind == Device::Kind::Custom) {
    fail<UnsupportedError>("the function uses {}, but only the CPU and CUDA devices can be saved",
                           device);
  }
  archive.choice("device", device.kind, {{"cpu", Device::Kind::Cpu}, {"cuda", Device::Kind::Cuda}});
  transcribe(archive, device.index);
}

void transcribe(Archive& archive, TensorType& type) {
  archive.field(1, type.dtype);
  archive.field(2, type.shape);
  archive.field(3, type.device, cpu());
  archive.end();
}

void transcribe(Archive& archive, Scalar& scalar) {
  DTypeKind kind = scalar.kind();
  archive.choice("kind of number", kind,
                 {{"bool", DTypeKind::Bool},
                  {"integer", DTypeKind::Integer},
                  {"float", DTypeKind::Float},
                  {"complex", DTypeKind::Complex}});
  std::int64_t integer = kind <= DTypeKind::Integer ? scalar.integer() : 0;
  double real = scalar.inexact().real();
  double imaginary = scalar.inexact().imag();
  bool exceeds_int64 = scalar.exceeds_int64();
  if (kind <= DTypeKind::Integer) archive.field(1, integer);
  if (kind >= DTypeKind::Float) archive.field(2, real);
  if (kind == DTypeKind::Complex) archive.field(3, imaginary);
  archive.field(4, exceeds_int64, false);
  archive.end();
  switch (kind) {
    case DTypeKind::Bool: scalar = integer != 0; break;
    case DTypeKind::Integer:
      scalar = exceeds_int64 ? Scalar(static_cast<std::uint64_t>(integer)) : integer;
      break;
    case DTypeKind::Float: scalar = real; break;
    case DTypeKind::Registered:
    case DTypeKind::Complex: scalar = std::complex<double>(real, imaginary); break;
  }
}

void transcribe(Archive& archive, Constraint& constraint) {
  archive.choice(
      "relation", constraint.relation,
      {{"equal", Constraint::Relation::Equal}, {"less_equal", Constraint::Relation::LessEqual}});
  archive.field(1, constraint.left);
  archive.field(2, constraint.right);
  archive.field(3, constraint.op);
  archive.end();
}

void transcribe(Archive& archive, Tensor& constant) {
  const bool is_reading = archive.is_reading();
  const auto identity =
      is_reading ? 0 : reinterpret_cast<std::uintptr_t>(&TensorImpl::of(constant));
  archive.shared(constant, identity, [&] {
    TensorType type = is_reading ? TensorType() : TensorType{constant.dtype(), constant.shape()};
    Pool::Piece elements = is_reading ? Pool::Piece() : add_elements(archive.pool(), constant);
    archive.field(1, type.dtype);
    archive.field(2, type.shape);
    archive.field(3, elements);
    archive.end();
    if (is_reading) constant = tensor_of(type, archive.pool()[elements]);
  });
}

}  // namespace tenfold
