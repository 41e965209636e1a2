#include <algorithm>
#include <memory>
#include <numeric>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/files/tensors/npy_header.h"
#include "runtime/src/files/tensors/zip.h"
#include "tenfold/manipulation.h"

namespace tenfold::tensor_files {
namespace {

constexpr std::string_view ending = ".npy";

Tensor read_elements(Source& source, const NpyHeader& header) {
  Shape shape = header.shape;
  if (header.is_column_major) std::ranges::reverse(shape);
  const Dense dense = allocate_dense(shape, header.dtype);
  source.read(dense.bytes, "the array");
  Tensor x = finish(dense, header.is_big_endian);
  if (!header.is_column_major) return x;
  AxisList axes;
  for (int axis = x.ndim() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute_dims(x, axes);
}

/// The source is opened again to be read, so that an archive's members do not all hold buffers.
Stored open(const std::function<std::unique_ptr<Source>()>& new_source) {
  const std::unique_ptr<Source> first = new_source();
  const std::uint64_t size = first->left();
  const NpyHeader header = read_npy_header(*first);
  return {first->left(), [new_source, header, header_bytes = size - first->left()] {
            const std::unique_ptr<Source> source = new_source();
            source->read(header_bytes, "the header");
            return read_elements(*source, header);
          }};
}

}  // namespace

Stored open_npy(const InputFile& file) {
  return open([&file] { return std::make_unique<FilePart>(file, 0); });
}

std::vector<Entry> list_npz(const InputFile& file) {
  std::vector<Entry> entries;
  for (const ZipMember& member : list_zip(file)) {
    std::string_view name = member.name;
    if (name.ends_with('/')) continue;
    if (name.ends_with("/data.pkl")) {
      fail<FileError>(
          "it is a PyTorch pickle, which could run any code; convert it to safetensors");
    }
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
    entries.push_back({std::string(name), [&file, member] {
                         return open([&file, member] { return open_zip_member(file, member); });
                       }});
  }
  return entries;
}

void write_npy(OutputFile& file, const Tensor& x) {
  file.append(npy_header_of(x));
  file.append(as_dense(x).view());
}

void write_npz(OutputFile& file, const NamedTensors& tensors, bool compress) {
  ZipWriter archive(file, compress);
  for (const auto& [name, x] : tensors) {
    const std::string header = npy_header_of(x);
    archive.add(name + std::string(ending), {header, as_dense(x).view()});
  }
  archive.finish();
}

}  // namespace tenfold::tensor_files
