#include <algorithm>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/files/tensors/hdf5_types.h"

namespace tenfold::tensor_files {
namespace {

using namespace hdf5;

// Values of HDF5's enums and flags.
constexpr unsigned truncating = 2;
constexpr int utf8 = 1;

constexpr Size most_axes = 32;
constexpr Size chunk_bytes = 1 << 20;

/// Whole rows where they fit, so that a chunk is contiguous in memory.
void compress_in_chunks(Id properties, std::vector<Size> extents, DType dtype) {
  Size room = chunk_bytes / itemsize(dtype);
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) {
    *extent = std::min(*extent, room);
    room /= *extent;
  }
  checked(functions().H5Pset_chunk(properties, static_cast<int>(extents.size()), extents.data()));
  checked(functions().H5Pset_shuffle(properties));
  checked(functions().H5Pset_deflate(properties, 4));
}

void write_dataset(Id file, const std::string& name, const Dense& dense, bool compress) {
  const Functions& h5 = functions();
  const Tensor& x = dense.tensor;
  std::vector<Size> extents;
  for (const Dim extent : x.shape()) extents.push_back(extent.value());
  const Handle type = type_for(x.dtype());
  const Handle space(h5.H5Screate_simple(x.ndim(), extents.data(), nullptr));
  const Handle naming(h5.H5Pcreate(predefined("H5P_CLS_LINK_CREATE_ID_g")));
  checked(h5.H5Pset_create_intermediate_group(naming, 1));
  checked(h5.H5Pset_char_encoding(naming, utf8));
  const Handle storage(h5.H5Pcreate(predefined("H5P_CLS_DATASET_CREATE_ID_g")));
  if (compress && x.size() > 1) compress_in_chunks(storage, extents, x.dtype());
  const Handle dataset(h5.H5Dcreate2(file, name.c_str(), type, space, naming, storage, by_default));
  if (x.size() > 0)
    checked(h5.H5Dwrite(dataset, type, by_default, by_default, by_default, dense.bytes.data()));
  // An error in closing would go unseen, and that is when the last chunks would be written.
  if (compress) checked(h5.H5Fflush(dataset, 0));
}

/// A name must come back from the file as it went in.
void check_name(const std::string& name, const NamedTensors& tensors) {
  const std::string path = "/" + name + "/";
  if (path.find("//") != path.npos || path.find("/./") != path.npos) {
    fail<ArgumentError>("the name {} has a part that is empty or '.', which HDF5 would drop",
                        shown(name));
  }
  if (const auto next = tensors.lower_bound(name + "/");
      next != tensors.end() && next->first.starts_with(name + "/")) {
    fail<ArgumentError>("{} cannot be both a tensor and the group of {}", shown(name),
                        shown(next->first));
  }
}

}  // namespace

void write_hdf5(OutputFile& file, const NamedTensors& tensors, bool compress) {
  std::uint64_t room = 1 << 16;
  for (const auto& [name, x] : tensors) {
    check_name(name, tensors);
    if (x.shape().size() > most_axes) {
      fail<ArgumentError>("{} has {} axes, and HDF5 takes {}", shown(name), x.ndim(), most_axes);
    }
    const std::uint64_t bytes = bytes_of(x.shape(), x.dtype());
    room += bytes + bytes / 64 + 4096 * (1 + std::ranges::count(name, '/')) + 2 * name.size();
  }
  // After a failed write the library cannot close the file, and some versions then crash at exit.
  file.check_room(room);
  // Nothing in a Session may wait for other threads, as a copy would.
  std::vector<std::pair<std::string, Dense>> ready;
  for (const auto& [name, x] : tensors) ready.emplace_back(name, as_dense(x));
  const Session session;
  const Handle created(
      functions().H5Fcreate(file.unfinished_path().c_str(), truncating, by_default, by_default));
  for (const auto& [name, dense] : ready) write_dataset(created, name, dense, compress);
  checked(functions().H5Fflush(created, 0));
}

}  // namespace tenfold::tensor_files
