#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/files/disk.h"
#include "tenfold/tensor_files.h"

// What each format provides. Errors leave out the file's name, which the caller adds.

namespace tenfold::tensor_files {

/// A tensor whose description has been checked against the file, and that has not been read yet.
struct Stored {
  std::uint64_t bytes;
  std::function<Tensor()> read;
};

/// Something that a file holds under a name. It may prove to be no tensor. It refers to the file.
struct Entry {
  std::string name;
  std::function<Stored()> open;
};

Stored open_npy(const InputFile& file);
std::vector<Entry> list_npz(const InputFile& file);
std::vector<Entry> list_safetensors(const InputFile& file);
std::vector<Entry> list_hdf5(const std::string& path);

void write_npy(OutputFile& file, const Tensor& x);
void write_npz(OutputFile& file, const NamedTensors& tensors, bool compress);
void write_safetensors(OutputFile& file, const NamedTensors& tensors);
void write_hdf5(OutputFile& file, const NamedTensors& tensors, bool compress);

}  // namespace tenfold::tensor_files
