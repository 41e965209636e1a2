#include "runtime/src/files/tensors/npy_header.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/tensors/elements.h"

namespace tenfold::tensor_files {
namespace {

/// Far more than any header with a plain dtype needs.
constexpr std::uint64_t longest_header = 1 << 20;

constexpr std::pair<char, std::string_view> families[] = {
    {'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}};

/// As in "f8", or empty if NumPy has no such dtype.
std::string code_of(DType dtype) {
  if (dtype == bool_) return "b1";
  for (const auto& [letter, family] : families) {
    if (name(dtype) == fmt::format("{}{}", family, 8 * itemsize(dtype)) &&
        find_built_in_dtype(name(dtype))) {
      return fmt::format("{}{}", letter, itemsize(dtype));
    }
  }
  return {};
}

DType dtype_of_code(std::string_view code) {
  for (const detail::DTypeFacts& facts : detail::dtype_facts) {
    if (!code.empty() && code == code_of(facts.dtype)) return facts.dtype;
  }
  if (code == "?") return bool_;
  if (code.starts_with('O')) {
    fail<FileError>(
        "it holds pickled Python objects, which could run any code; save numbers instead");
  }
  fail<FileError>(
      "its dtype is {}, which no tensor has{}", shown(code),
      code == "V2" ? "; NumPy does not record bfloat16, so use safetensors for that" : "");
}

/// Reads the few Python literals that a header has.
class Literals {
 public:
  explicit Literals(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(shown(token));
  }

  void expect_end() {
    skip_space();
    if (!rest_.empty()) refuse("its end");
  }

  std::string_view string() {
    accept("u");
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == rest_.npos) refuse("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool truth() {
    if (accept("True")) return true;
    if (!accept("False")) refuse("True or False");
    return false;
  }

  std::vector<std::uint64_t> extents() {
    std::vector<std::uint64_t> found;
    expect("(");
    items_until(")", [&] {
      skip_space();
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), found.emplace_back());
      if (error != std::errc()) refuse("an extent from 0 to 2^64");
      rest_.remove_prefix(end - rest_.data());
      // Python 2 marked long integers.
      accept("L");
    });
    return found;
  }

  template <class Read>
  void items_until(std::string_view close, const Read& read) {
    while (!accept(close)) {
      read();
      if (!accept(",")) return expect(close);
    }
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail<FileError>("its header is malformed: expected {} at {}", expected,
                    shown(rest_.substr(0, 20)));
  }

  std::string_view rest_;
};

NpyHeader parse(std::string_view text) {
  std::optional<std::string_view> description;
  std::optional<bool> is_column_major;
  std::optional<std::vector<std::uint64_t>> extents;
  Literals literals(text);
  literals.expect("{");
  literals.items_until("}", [&] {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr" && !description) {
      if (literals.accept("[")) {
        fail<FileError>("its elements are records with named fields; save each field by itself");
      }
      description = literals.string();
    } else if (key == "fortran_order" && !is_column_major) {
      is_column_major = literals.truth();
    } else if (key == "shape" && !extents) {
      extents = literals.extents();
    } else {
      fail<FileError>("its header has an unknown or repeated key, {}", shown(key));
    }
  });
  literals.expect_end();
  if (!description || !is_column_major || !extents) {
    fail<FileError>("its header lacks '{}'", !description ? "descr"
                                             : !extents   ? "shape"
                                                          : "fortran_order");
  }
  const bool has_order = description->find_first_of("<>|=") == 0;
  const DType dtype = dtype_of_code(description->substr(has_order ? 1 : 0));
  return {dtype, checked_shape(*extents, dtype), description->starts_with('>'), *is_column_major};
}

}  // namespace

NpyHeader read_npy_header(Source& source) {
  const std::string start = source.read(npy_magic.size() + 2, "the format's name");
  if (!start.starts_with(npy_magic)) fail<FileError>("it is not in the .npy format");
  const int major = static_cast<unsigned char>(start[6]);
  const int minor = static_cast<unsigned char>(start[7]);
  if (major < 1 || major > 3 || minor != 0) {
    fail<FileError>("its version of the .npy format is {}.{}, not 1.0, 2.0 or 3.0", major, minor);
  }
  const std::size_t width = major == 1 ? 2 : 4;
  const std::uint64_t length = ByteReader(source.read(width, "the header's length")).fixed(width);
  if (length > longest_header) fail<FileError>("its header claims to take {} bytes", length);
  NpyHeader header = parse(source.read(length, "the header"));
  const std::uint64_t bytes = bytes_of(header.shape, header.dtype);
  if (bytes != source.left()) {
    fail<FileError>("it is {}: {}{} takes {} bytes, but {} follow the header",
                    bytes > source.left() ? "cut short" : "too long", header.dtype, header.shape,
                    bytes, source.left());
  }
  return header;
}

std::string npy_header_of(const Tensor& x) {
  const std::string code = code_of(x.dtype());
  if (code.empty()) {
    fail<DTypeError>("save: NumPy's files cannot hold {}; convert it, or use another format",
                     x.dtype());
  }
  std::string extents;
  for (const Dim extent : x.shape())
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  itemsize(x.dtype()) == 1 ? '|' : '<', code, extents, x.ndim() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes, so that the file can be mapped.
  text.append(63 - (npy_magic.size() + 4 + text.size()) % 64, ' ');
  ByteWriter header;
  header.raw(npy_magic);
  header.fixed(1, 2);
  header.fixed(text.size() + 1, 2);
  header.raw(text + '\n');
  return header.take();
}

}  // namespace tenfold::tensor_files
