#include <unistd.h>

#include <algorithm>
#include <set>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/file_errors.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/files/tensors/npy_header.h"
#include "runtime/src/files/tensors/zip.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace tensor_files {
namespace {

using Contents = std::variant<Tensor, NamedTensors>;

enum class Wanted : std::uint8_t { One, All, Either };

/// Its mark may follow a block of the user's, of 512 bytes times a power of two.
bool is_hdf5(const InputFile& file) {
  for (std::uint64_t offset = 0; offset < file.size();
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    if (file.read(offset, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

FileFormat format_of(const InputFile& file) {
  const std::string start = file.read(0, 32);
  if (start.starts_with(npy_magic)) return FileFormat::Npy;
  // The upper half of its header's length is 0. The lower half could look like any other mark.
  if (start.size() > 8 && start.substr(4, 5) == std::string_view("\0\0\0\0{", 5))
    return FileFormat::Safetensors;
  if (start.starts_with(zip::member_mark) || start.starts_with(zip::end_mark))
    return FileFormat::Npz;
  if (is_hdf5(file)) return FileFormat::Hdf5;
  if (start.size() > 8 && start[8] == '{') return FileFormat::Safetensors;
  if (start.empty()) fail<FileError>("it is empty");
  if (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
    fail<FileError>("it is a Python pickle, which could run any code");
  }
  if (start.starts_with("\x1f\x8b")) fail<FileError>("it is compressed with gzip; unpack it first");
  if (start.starts_with("version https://git-lfs")) {
    fail<FileError>("it is a pointer of Git LFS; fetch the file itself with `git lfs pull`");
  }
  fail<FileError>("it is {}no .npy, .npz, safetensors or HDF5 file: it starts with {}",
                  start.size() <= 8 ? "cut short, or " : "", shown(start));
}

std::vector<Entry> entries_of(const InputFile& file, const std::string& path, FileFormat format) {
  std::vector<Entry> entries = format == FileFormat::Npz           ? list_npz(file)
                               : format == FileFormat::Safetensors ? list_safetensors(file)
                                                                   : list_hdf5(path);
  std::set<std::string_view> names;
  for (const Entry& entry : entries) {
    if (!names.insert(entry.name).second) fail<FileError>("it holds {} twice", shown(entry.name));
  }
  return entries;
}

std::string some_names(const std::vector<Entry>& entries) {
  constexpr std::size_t most = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(entries.size(), most); ++i)
    text += (i == 0 ? "" : ", ") + shown(entries[i].name);
  if (entries.size() > most) text += fmt::format(" and {} more", entries.size() - most);
  return entries.empty() ? "nothing" : text;
}

/// Says which entry an error is of.
template <class Work>
auto in_entry(const Entry& entry, const Work& work) {
  try {
    return work();
  } catch (const FileError& error) {
    fail<FileError>("{}: {}", shown(entry.name), error.what());
  }
}

void check_size(const std::string& path, std::span<const Stored> tensors,
                const LoadTensorsOptions& options) {
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const std::uint64_t limit = options.max_bytes.value_or(memory);
  std::uint64_t total = 0;
  for (const Stored& stored : tensors) {
    total = std::min(total, UINT64_MAX - stored.bytes) + stored.bytes;
  }
  if (total > limit) {
    fail<MemoryError>("load: {}: its tensors take {} bytes, but {} is {}", quoted_path(path), total,
                      options.max_bytes ? "max_bytes" : "this machine's memory", limit);
  }
}

NamedTensors read_entries(const std::string& path, std::span<const Entry> entries,
                          const LoadTensorsOptions& options) {
  std::vector<Stored> stored;
  for (const Entry& entry : entries) stored.push_back(in_entry(entry, entry.open));
  check_size(path, stored, options);
  NamedTensors tensors;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    tensors[entries[i].name] = in_entry(entries[i], stored[i].read).to(options.device);
  }
  return tensors;
}

Contents read_contents(const std::string& path, const LoadTensorsOptions& options, Wanted wanted) {
  const InputFile file(path);
  const FileFormat format = format_of(file);
  if (format == FileFormat::Npy) {
    if (options.name || wanted == Wanted::All) {
      fail<ArgumentError>("a .npy file holds one tensor, which has no name; call load with none");
    }
    const Stored stored = open_npy(file);
    check_size(path, {&stored, 1}, options);
    return stored.read().to(options.device);
  }
  const std::vector<Entry> entries = entries_of(file, path, format);
  if (!options.name) {
    if (wanted != Wanted::One) return read_entries(path, entries, options);
    fail<ArgumentError>("it holds {}; give a name, or call load_all", some_names(entries));
  }
  const auto found = std::ranges::find(entries, *options.name, &Entry::name);
  if (found == entries.end()) {
    fail<ArgumentError>("it has no tensor {}; it holds {}", shown(*options.name),
                        some_names(entries));
  }
  NamedTensors tensors = read_entries(path, {found, 1}, options);
  return wanted == Wanted::All ? Contents(std::move(tensors)) : tensors.begin()->second;
}

Contents load_contents(const std::string& path, const LoadTensorsOptions& options, Wanted wanted) {
  // Under a transform, what is loaded is a constant.
  const InterpreterScope eager(nullptr);
  return naming_file("load", quoted_path(path),
                     [&] { return read_contents(path, options, wanted); });
}

}  // namespace
}  // namespace tensor_files

Tensor load(const std::string& path, const LoadTensorsOptions& options) {
  return std::get<Tensor>(load_contents(path, options, tensor_files::Wanted::One));
}

NamedTensors load_all(const std::string& path, const LoadTensorsOptions& options) {
  return std::get<NamedTensors>(load_contents(path, options, tensor_files::Wanted::All));
}

std::variant<Tensor, NamedTensors> detail::load_either(const std::string& path,
                                                       const LoadTensorsOptions& options) {
  return load_contents(path, options, tensor_files::Wanted::Either);
}

}  // namespace tenfold
