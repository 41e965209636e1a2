#include "codegen/src/deploy/imports.h"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/lasting_convention.h"

namespace tenfold {
namespace {

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  ByteReader reader(bytes);
  reader.raw(offset);
  return reader.raw(size);
}

template <class T>
std::vector<T> items_in(std::string_view bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

bool is_in_the_c_library(const std::string& symbol) {
  // The maths library needs the C library, so this searches both.
  const std::unique_ptr<void, int (*)(void*)> maths(dlopen(LIBM_SO, RTLD_NOW), dlclose);
  return maths != nullptr && dlsym(maths.get(), symbol.c_str()) != nullptr;
}

/// What a shared library needs of others.
struct Imports {
  std::vector<std::string> libraries;
  /// Those that it cannot do without.
  std::vector<std::string> symbols;
  /// Whether it names folders to search, or versions of symbols.
  bool is_tied_to_the_build = false;
};

Imports imports_of(std::string_view library) {
  const Elf64_Ehdr header = items_in<Elf64_Ehdr>(part_of(library, 0, sizeof(Elf64_Ehdr)))[0];
  const auto sections =
      items_in<Elf64_Shdr>(part_of(library, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](const Elf64_Shdr& section) {
    return part_of(library, section.sh_offset, section.sh_size);
  };
  const auto text = [&](const Elf64_Shdr& section, std::uint64_t offset) {
    const std::string_view rest = contents(sections.at(section.sh_link)).substr(offset);
    return std::string(rest.substr(0, rest.find('\0')));
  };
  Imports imports;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_DYNSYM) {
      for (const Elf64_Sym& symbol : items_in<Elf64_Sym>(contents(section))) {
        if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) continue;
        imports.symbols.push_back(text(section, symbol.st_name));
      }
    } else if (section.sh_type == SHT_DYNAMIC) {
      for (const auto& [tag, value] : items_in<Elf64_Dyn>(contents(section))) {
        if (tag == DT_NEEDED) imports.libraries.push_back(text(section, value.d_val));
        if (tag == DT_RPATH || tag == DT_RUNPATH || tag == DT_VERNEED) {
          imports.is_tied_to_the_build = true;
        }
      }
    }
  }
  return imports;
}

}  // namespace

void check_imports(std::string_view library) {
  const Imports imports = imports_of(library);
  const auto refuse = [](std::string_view what) {
    fail<InternalError>(
        "internal error, please report it: a kernel needs {}, which saved code may not rely on",
        what);
  };
  if (imports.is_tied_to_the_build) refuse("a folder or a symbol's version");
  for (const std::string& needed : imports.libraries) {
    if (needed != runtime_soname) refuse(needed);
  }
  for (const std::string& symbol : imports.symbols) {
    if (std::ranges::count(lasting_imports, symbol) == 0 && !is_in_the_c_library(symbol)) {
      refuse(symbol);
    }
  }
}

}  // namespace tenfold
