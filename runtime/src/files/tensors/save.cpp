#include <bit>
#include <cctype>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/files/file_errors.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

using namespace tensor_files;

FileFormat format_for(std::string path, const SaveTensorsOptions& options) {
  if (options.format) return *options.format;
  for (char& letter : path)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (path.ends_with(".npy")) return FileFormat::Npy;
  if (path.ends_with(".npz")) return FileFormat::Npz;
  if (path.ends_with(".safetensors")) return FileFormat::Safetensors;
  if (path.ends_with(".h5") || path.ends_with(".hdf5")) return FileFormat::Hdf5;
  fail<ArgumentError>(
      "the path does not end in .npy, .npz, .safetensors, .h5 or .hdf5; give a format");
}

/// Whether it is UTF-8 by RFC 3629, and has no zero, at which other readers would cut it.
bool is_text(std::string_view name) {
  for (std::size_t i = 0; i < name.size();) {
    const auto first = static_cast<unsigned char>(name[i++]);
    const int length = std::countl_one(first);
    if (first == 0 || length == 1 || length > 4) return false;
    std::uint32_t code = first & 0xff >> (length + 1);
    for (int more = length - 1; more > 0; --more) {
      if (i == name.size() || (name[i] & 0xc0) != 0x80) return false;
      code = code << 6 | (name[i++] & 0x3f);
    }
    constexpr std::uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

void check_has_value(const Tensor& x) {
  if (x.is_traced()) {
    fail<ArgumentError>(
        "a tensor has no value inside jit or a transform; return it, and save it outside");
  }
}

template <class Write>
void save_with(const std::string& path, const SaveTensorsOptions& options, bool has_names,
               const Write& write) {
  const InterpreterScope eager(nullptr);
  naming_file("save", quoted_path(path), [&] {
    const FileFormat format = format_for(path, options);
    if (has_names == (format == FileFormat::Npy)) {
      fail<ArgumentError>(
          "{}", has_names ? "a .npy file holds one tensor with no name; use .npz for several"
                          : "this format holds tensors by name; pass a dict or a map of them");
    }
    if (options.compress && format != FileFormat::Npz && format != FileFormat::Hdf5) {
      fail<ArgumentError>("only .npz and HDF5 files can be compressed");
    }
    OutputFile file(path);
    write(file, format);
    file.commit();
  });
}

}  // namespace

void save(const std::string& path, const Tensor& x, const SaveTensorsOptions& options) {
  save_with(path, options, false, [&](OutputFile& file, FileFormat) {
    check_has_value(x);
    write_npy(file, x);
  });
}

void save(const std::string& path, const NamedTensors& tensors, const SaveTensorsOptions& options) {
  save_with(path, options, true, [&](OutputFile& file, FileFormat format) {
    for (const auto& [name, x] : tensors) {
      check_has_value(x);
      if (!is_text(name))
        fail<ArgumentError>("the name {} is not UTF-8, or holds a zero", shown(name));
    }
    if (format == FileFormat::Npz) return write_npz(file, tensors, options.compress);
    if (format == FileFormat::Hdf5) return write_hdf5(file, tensors, options.compress);
    write_safetensors(file, tensors);
  });
}

}  // namespace tenfold
