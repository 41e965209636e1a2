#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/formats.h"
#include "runtime/src/files/tensors/streams.h"

// The length of a JSON header in eight bytes, the header, and the tensors' bytes with no gaps.

namespace tenfold::tensor_files {
namespace {

using Json = nlohmann::json;

/// The limit of the format's own library.
constexpr std::uint64_t longest_header = 100'000'000;
constexpr std::string_view metadata = "__metadata__";

constexpr std::pair<std::string_view, std::string_view> dtypes[] = {
    {"BOOL", "bool"},   {"I8", "int8"},       {"I16", "int16"},   {"I32", "int32"},
    {"I64", "int64"},   {"U8", "uint8"},      {"U16", "uint16"},  {"U32", "uint32"},
    {"U64", "uint64"},  {"BF16", "bfloat16"}, {"F16", "float16"}, {"F32", "float32"},
    {"F64", "float64"}, {"C64", "complex64"}};

DType dtype_of_code(std::string_view code) {
  for (const auto& [own, dtype_name] : dtypes) {
    if (const auto dtype = find_built_in_dtype(dtype_name); dtype && own == code) return *dtype;
  }
  fail<FileError>("its dtype is {}, which no tensor has", shown(code));
}

std::string_view code_of(DType dtype) {
  for (const auto& [code, dtype_name] : dtypes) {
    if (find_built_in_dtype(dtype_name) == dtype) return code;
  }
  fail<DTypeError>("save: safetensors cannot hold {}; convert it, or use another format", dtype);
}

struct Record {
  std::string name;
  std::string code;
  std::vector<std::uint64_t> extents;
  std::uint64_t begin, end;
};

Record read_record(const std::string& name, const Json& fields) {
  const auto refuse = [&](std::string_view key) {
    fail<FileError>("its header has no valid '{}' for {}", key, shown(name));
  };
  const auto numbers = [&](const char* key) {
    const auto list = fields.find(key);
    if (list == fields.end() || !list->is_array()) refuse(key);
    std::vector<std::uint64_t> found;
    for (const Json& item : *list) {
      if (!item.is_number_unsigned()) refuse(key);
      found.push_back(item.get<std::uint64_t>());
    }
    return found;
  };
  const auto code = fields.find("dtype");
  if (code == fields.end() || !code->is_string()) refuse("dtype");
  const std::vector<std::uint64_t> offsets = numbers("data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) refuse("data_offsets");
  return {name, code->get<std::string>(), numbers("shape"), offsets[0], offsets[1]};
}

std::vector<Record> read_header(Source& source) {
  const std::uint64_t length = ByteReader(source.read(8, "the header's length")).fixed();
  if (length > longest_header) fail<FileError>("its header claims to take {} bytes", length);
  Json header;
  try {
    header = Json::parse(source.read(length, "the header"));
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail<FileError>("its header is not JSON: {}", shown(reason.substr(reason.find(' ') + 1)));
  }
  if (!header.is_object()) fail<FileError>("its header is not a JSON object");
  std::vector<Record> records;
  for (const auto& [name, fields] : header.get_ref<const Json::object_t&>()) {
    if (name != metadata) records.push_back(read_record(name, fields));
  }
  return records;
}

/// Sorts the records, which must share out the bytes.
void check_offsets(std::vector<Record>& records, std::uint64_t bytes) {
  std::ranges::sort(records, {},
                    [](const Record& record) { return std::pair(record.begin, record.end); });
  std::uint64_t reached = 0;
  for (const Record& record : records) {
    if (record.begin != reached) {
      fail<FileError>("it is damaged: {} starts at byte {}, but what comes before it ends at {}",
                      shown(record.name), record.begin, reached);
    }
    reached = record.end;
  }
  if (reached != bytes) {
    fail<FileError>("it is {}: its tensors take {} bytes, but {} follow the header",
                    reached > bytes ? "cut short" : "too long", reached, bytes);
  }
}

Stored open(const InputFile& file, std::uint64_t start, const Record& record) {
  const DType dtype = dtype_of_code(record.code);
  const Shape shape = checked_shape(record.extents, dtype);
  const std::uint64_t bytes = bytes_of(shape, dtype);
  if (bytes != record.end - record.begin) {
    fail<FileError>("it is damaged: {}{} takes {} bytes, but is given {}", dtype, shape, bytes,
                    record.end - record.begin);
  }
  return {bytes, [&file, dtype, shape, offset = start + record.begin] {
            const Dense dense = allocate_dense(shape, dtype);
            FilePart(file, offset).read(dense.bytes, "the tensor");
            return finish(dense);
          }};
}

}  // namespace

std::vector<Entry> list_safetensors(const InputFile& file) {
  FilePart source(file, 0);
  std::vector<Record> records = read_header(source);
  check_offsets(records, source.left());
  const std::uint64_t start = file.size() - source.left();
  std::vector<Entry> entries;
  entries.reserve(records.size());
  for (const Record& record : records) {
    entries.push_back({record.name, [&file, start, record] { return open(file, start, record); }});
  }
  return entries;
}

void write_safetensors(OutputFile& file, const NamedTensors& tensors) {
  if (tensors.contains(metadata))
    fail<ArgumentError>("safetensors reserves the name '{}'", metadata);
  // With the widest elements first, each tensor is aligned in a mapped file.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& item) { return itemsize(item.second.dtype()); });
  Json header = Json::object();
  std::uint64_t offset = 0;
  for (const auto& [name, x] : ordered) {
    Json& fields = header[name];
    fields["dtype"] = code_of(x.dtype());
    fields["shape"] = Json::array();
    for (const Dim extent : x.shape()) fields["shape"].push_back(extent.value());
    fields["data_offsets"].push_back(offset);
    fields["data_offsets"].push_back(offset += bytes_of(x.shape(), x.dtype()));
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  if (text.size() > longest_header) fail<ArgumentError>("there are too many names for safetensors");
  ByteWriter length;
  length.fixed(text.size());
  file.append(length.bytes() + text);
  for (const auto& [name, x] : ordered) file.append(as_dense(x).view());
}

}  // namespace tenfold::tensor_files
