#include "runtime/src/files/tensors/hdf5_types.h"

#include <optional>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/files/tensors/elements.h"

namespace tenfold::tensor_files::hdf5 {
namespace {

constexpr std::size_t float16_bias = 15;
constexpr std::size_t bfloat16_bias = 127;

Handle copy_of(const std::string& symbol) {
  return Handle(functions().H5Tcopy(predefined(symbol.c_str())));
}

Handle half_type(bool is_bfloat16) {
  Handle type = copy_of("H5T_IEEE_F32LE_g");
  const std::size_t fraction = is_bfloat16 ? 7 : 10;
  checked(functions().H5Tset_fields(type, 15, fraction, 15 - fraction, 0, fraction));
  checked(functions().H5Tset_size(type, 2));
  checked(functions().H5Tset_ebias(type, is_bfloat16 ? bfloat16_bias : float16_bias));
  return type;
}

Handle bool_type() {
  Handle type(functions().H5Tenum_create(predefined("H5T_STD_I8LE_g")));
  for (const bool value : {false, true}) {
    checked(functions().H5Tenum_insert(type, value ? "TRUE" : "FALSE", &value));
  }
  return type;
}

struct PartNames {
  const char *real, *imaginary;
};

/// h5py's, and then those of MATLAB and Octave.
constexpr PartNames part_names[] = {{"r", "i"}, {"real", "imag"}};

Handle complex_type(DType dtype, PartNames names) {
  Handle type(functions().H5Tcreate(TypeClass::Compound, itemsize(dtype)));
  const Handle part = type_for(real_dtype(dtype));
  checked(functions().H5Tinsert(type, names.real, 0, part));
  checked(functions().H5Tinsert(type, names.imaginary, itemsize(dtype) / 2, part));
  return type;
}

bool has_just(Id type, const char* first, const char* second) {
  const Functions& h5 = functions();
  return h5.H5Tget_nmembers(type) == 2 && h5.H5Tget_member_index(type, first) >= 0 &&
         h5.H5Tget_member_index(type, second) >= 0;
}

std::optional<PartNames> part_names_of(Id type) {
  for (const PartNames names : part_names) {
    if (has_just(type, names.real, names.imaginary)) return names;
  }
  return std::nullopt;
}

TypeClass class_of(Id type) {
  return static_cast<TypeClass>(checked(functions().H5Tget_class(type)));
}

std::string float_name(Id type) {
  if (class_of(type) != TypeClass::Float) return {};
  const std::size_t bytes = functions().H5Tget_size(type);
  const bool is_bfloat16 = bytes == 2 && functions().H5Tget_ebias(type) == bfloat16_bias;
  return fmt::format("{}float{}", is_bfloat16 ? "b" : "", 8 * bytes);
}

std::string complex_name(const std::string& real, const std::string& imaginary) {
  if (real == imaginary && real == "float32") return "complex64";
  if (real == imaginary && real == "float64") return "complex128";
  return "complex numbers of an unusual size";
}

/// That of a dtype, if there is one, and else for a message.
std::string name_of(Id type) {
  const Functions& h5 = functions();
  switch (class_of(type)) {
    case TypeClass::Integer:
      return fmt::format("{}int{}", checked(h5.H5Tget_sign(type)) == 0 ? "u" : "",
                         8 * h5.H5Tget_size(type));
    case TypeClass::Float: return float_name(type);
    case TypeClass::Enum: return has_just(type, "FALSE", "TRUE") ? "bool" : "an enum";
    case TypeClass::Compound:
      if (!part_names_of(type)) return "records with named fields";
      return complex_name(float_name(Handle(h5.H5Tget_member_type(type, 0))),
                          float_name(Handle(h5.H5Tget_member_type(type, 1))));
    case TypeClass::Complex: {
      const std::string part = float_name(Handle(h5.H5Tget_super(type)));
      return complex_name(part, part);
    }
  }
  return "strings or other things that are not numbers";
}

}  // namespace

Handle type_for(DType dtype) {
  const std::size_t bits = 8 * itemsize(dtype);
  if (find_built_in_dtype(name(dtype)) != dtype)
    fail<DTypeError>("save: HDF5 cannot hold {}", dtype);
  if (dtype == bool_) return bool_type();
  if (is_complex(dtype)) return complex_type(dtype, part_names[0]);
  if (!is_inexact(dtype)) {
    return copy_of(fmt::format("H5T_STD_{}{}LE_g", name(dtype).starts_with('u') ? 'U' : 'I', bits));
  }
  return bits == 16 ? half_type(name(dtype) == "bfloat16")
                    : copy_of(fmt::format("H5T_IEEE_F{}LE_g", bits));
}

DType dtype_for(Id type) {
  const std::string found = name_of(type);
  const std::optional<DType> dtype = find_built_in_dtype(found);
  if (!dtype) fail<FileError>("it holds {}, which no tensor can", found);
  return *dtype;
}

Handle type_to_read(Id type) {
  const DType dtype = dtype_for(type);
  // The library matches members by name, and leaves alone those that the file lacks.
  if (class_of(type) == TypeClass::Compound) return complex_type(dtype, *part_names_of(type));
  if (class_of(type) != TypeClass::Complex) return type_for(dtype);
  return Handle(
      reinterpret_cast<Id (*)(Id)>(find("H5Tcomplex_create"))(type_for(real_dtype(dtype))));
}

}  // namespace tenfold::tensor_files::hdf5
