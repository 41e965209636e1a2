#include "codegen/src/kernels/library_identity.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/paths.h"
#include "runtime/src/threads/fork.h"

namespace tenfold {
namespace {

namespace fs = std::filesystem;

template <class T>
std::optional<T> read_at(std::string_view bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return {};
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

std::string build_id_in(std::string_view notes, const ElfW(Phdr) & segment) {
  const std::size_t unit = segment.p_align == 8 ? 8 : 4;
  const auto aligned = [&](std::size_t offset) { return (offset + unit - 1) / unit * unit; };
  for (std::size_t at = 0; const auto note = read_at<ElfW(Nhdr)>(notes, at);) {
    const std::size_t name = at + sizeof(*note);
    const std::size_t value = aligned(name + note->n_namesz);
    if (value + note->n_descsz > notes.size()) break;
    at = aligned(value + note->n_descsz);
    if (note->n_type != NT_GNU_BUILD_ID || !notes.substr(name).starts_with("GNU")) continue;
    std::string text;
    for (const unsigned char byte : notes.substr(value, note->n_descsz)) {
      text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
    return text.find_first_not_of('0') == std::string::npos ? "" : text;
  }
  return {};
}

std::string size_and_time(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} bytes at {}.{:09}", status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

/// Those that the loader read from LD_LIBRARY_PATH when the process started, and then its own.
std::vector<std::string> loader_folders() {
  const ForkDelay in_the_loader;
  void* const program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (program == nullptr || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> room(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (dlinfo(program, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<std::string> folders;
  for (const Dl_serpath& path : std::span(room[0].dls_serpath, size.dls_cnt)) {
    folders.emplace_back(path.dls_name);
  }
  return folders;
}

/// What `ldconfig` has recorded for a name. After a header of 48 bytes, each record of 24 has at 4
/// the offset of a name, and at 8 that of its path.
std::vector<fs::path> configured_paths(std::string_view name) try {
  const std::string file = InputFile("/etc/ld.so.cache").read_all();
  const std::string_view table =
      std::string_view(file).substr(std::min(file.find("glibc-ld.so.cache1.1"), file.size()));
  const auto text_at = [&](std::size_t place) {
    const std::size_t offset = read_at<std::uint32_t>(table, place).value_or(UINT32_MAX);
    return std::string_view(offset < table.size() ? table.data() + offset : "");
  };
  const std::size_t end = 48 + std::size_t{24} * read_at<std::uint32_t>(table, 20).value_or(0);
  std::vector<fs::path> paths;
  for (std::size_t record = 48; record < std::min(end, table.size()); record += 24) {
    if (text_at(record + 4) == name) paths.emplace_back(text_at(record + 8));
  }
  return paths;
} catch (const FileError&) {
  return {};
}

std::string identity_of_first(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    if (std::string identity = identity_of_file(path); !identity.empty()) return identity;
  }
  return {};
}

}  // namespace

std::string build_id_of(const fs::path& path) try {
  const InputFile file(path);
  const auto header = read_at<ElfW(Ehdr)>(file.read(0, sizeof(ElfW(Ehdr))), 0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  const std::string segments = file.read(header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr)));
  for (std::size_t at = 0; const auto segment = read_at<ElfW(Phdr)>(segments, at);
       at += sizeof(*segment)) {
    if (segment->p_type != PT_NOTE) continue;
    std::string id = build_id_in(file.read(segment->p_offset, segment->p_filesz), *segment);
    if (!id.empty()) return id;
  }
  return {};
} catch (const FileError&) {
  return {};
}

std::string identity_of_file(const fs::path& path) {
  std::string rough = size_and_time(path);
  if (rough.empty()) return rough;
  std::string id = build_id_of(path);
  return id.empty() ? rough : id;
}

std::string identity_of_loaded(std::string_view name) {
  const ForkDelay in_the_loader;
  struct Search {
    std::string_view name;
    std::optional<dl_phdr_info> found;
  } search{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* context) {
        auto& [wanted, found] = *static_cast<Search*>(context);
        const std::string_view path = library->dlpi_name;
        if (path.substr(path.rfind('/') + 1) == wanted) found = *library;
        return found ? 1 : 0;
      },
      &search);
  if (!search.found) return {};
  for (const ElfW(Phdr) & segment : std::span(search.found->dlpi_phdr, search.found->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* const notes =
        reinterpret_cast<const char*>(search.found->dlpi_addr + segment.p_vaddr);
    if (std::string id = build_id_in({notes, segment.p_memsz}, segment); !id.empty()) return id;
  }
  return size_and_time(search.found->dlpi_name);
}

std::string expected_identity(const std::string& name, const fs::path& beside) {
  if (std::string loaded = identity_of_loaded(name); !loaded.empty()) return loaded;
  std::vector<fs::path> early;
  std::vector<fs::path> late;
  for (const std::string& folder : loader_folders()) {
    const bool is_the_systems = folder.starts_with("/lib") || folder.starts_with("/usr/lib");
    (is_the_systems ? late : early).push_back(inside(folder, name));
  }
  if (!beside.empty()) early.push_back(inside(beside, name));
  std::string identity = identity_of_first(early);
  if (identity.empty()) identity = identity_of_first(configured_paths(name));
  return identity.empty() ? identity_of_first(late) : identity;
}

}  // namespace tenfold
