#include "verify/fuzzers/targets.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "codegen/src/kernels/cache_folder.h"
#include "codegen/src/kernels/disk_store.h"
#include "einsum/src/resume/run_file.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/checksum.h"
#include "runtime/src/files/pool.h"
#include "tenfold/creation.h"
#include "tenfold/disk_cache.h"
#include "tenfold/einsum.h"
#include "tenfold/error.h"
#include "tenfold/library_extensions.h"
#include "tenfold/load_executable.h"
#include "tenfold/tensor_files.h"
#include "tenfold/traced_graph.h"

namespace tenfold::fuzzing {
namespace {

/// The path of a file that holds the bytes until the next call. HDF5 refuses one in memory.
std::string file_of(std::string_view bytes) {
  static const struct File {
    std::string path =
        std::filesystem::temp_directory_path() / ("tenfold-fuzz-" + std::to_string(getpid()));
    ~File() { unlink(path.c_str()); }
  } file;
  // Some file systems write a file to the disk when it is emptied, but not when it is removed.
  unlink(file.path.c_str());
  if (!(std::ofstream(file.path, std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + file.path);
  }
  return file.path;
}

/// The saved file with the right sizes and checksums, so that its records are read.
std::string resealed(FileKind kind, std::string_view file) {
  constexpr std::size_t header_bytes = 64;
  constexpr std::size_t root_at = 24;
  if (file.size() < header_bytes) return std::string(file);
  ByteReader header(file.substr(root_at));
  const auto offset = static_cast<std::int64_t>(header.fixed());
  // The root comes last, so it grows and shrinks with the file.
  const auto size = static_cast<std::int64_t>(file.size() - header_bytes - offset);
  Pool pool;
  pool.add(file.substr(header_bytes));
  return std::move(pool).finish(kind, {offset, size});
}

/// The equation, a line break, and then a digit for each extent, with commas between operands.
void equation(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\n'), bytes.size());
  std::vector<Shape> shapes(1);
  for (const char extent : bytes.substr(std::min(end + 1, bytes.size()))) {
    extent == ',' ? void(shapes.emplace_back()) : shapes.back().push_back(extent & 3);
  }
  const EinsumEquation text = bytes.substr(0, end);
  const EinsumPlan plan = einsum_path(text, shapes, {.optimize = EinsumSearch{.trials = 1}});
  if (to_string(plan).empty() || graphviz(plan).empty() || plan.flops + plan.peak_size > 1e4)
    return;
  std::vector<Tensor> operands;
  for (const Shape& shape : shapes) {
    if (element_count(shape).value() > 10000) return;
    operands.push_back(ones(shape));
  }
  einsum(text, operands, {.optimize = plan});
}

void tensors(std::string_view bytes) {
  const auto loaded = detail::load_either(file_of(bytes), {.max_bytes = 1 << 24});
  const auto* const named = std::get_if<NamedTensors>(&loaded);
  for (const auto& [name, x] : named ? *named : NamedTensors{{"", std::get<Tensor>(loaded)}}) {
    copy(x);
  }
}

void plan(std::string_view bytes) {
  const EinsumPlan loaded = load_einsum_plan(file_of(bytes));
  to_string(loaded);
  graphviz(loaded);
}

void run(std::string_view bytes) { contraction::load_run(file_of(bytes)); }

void graph(std::string_view bytes) {
  static const LoadGraphOptions options{library_extensions()};
  const std::string file = resealed(FileKind::Graph, bytes);
  to_string(load_graph(std::as_bytes(std::span(file)), options));
}

void executable(std::string_view bytes) {
  static const LoadExecutableOptions options{library_extensions(), cpu()};
  const std::string file = resealed(FileKind::Executable, bytes);
  load_executable(std::as_bytes(std::span(file)), options);
}

/// The folder is that of TENFOLD_CACHE_DIR.
void cache_entry(std::string_view bytes) {
  constexpr std::string_view key = "key";
  const Checksum checksum = checksum_of(bytes);
  ByteWriter entry;
  entry.raw("tenfold cache 1\n");
  entry.fixed(checksum.low);
  entry.fixed(checksum.high);
  entry.raw(bytes);
  for (const std::string_view contents : {bytes, std::string_view(entry.bytes())}) {
    store_on_disk(key, "value");
    std::ofstream(cache_dir() / CacheFolder::name_for(key), std::ios::binary) << contents;
    find_on_disk(key);
  }
}

}  // namespace

bool try_input(std::string_view target, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"equation", equation},
      {"npy", tensors},
      {"npz", tensors},
      {"safetensors", tensors},
      {"hdf5", tensors},
      {"plan", plan},
      {"run", run},
      {"graph", graph},
      {"executable", executable},
      {"cache_entry", cache_entry}};
  const auto read = targets.at(target);
  try {
    read(bytes);
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace tenfold::fuzzing
