#include "tenfold/c_api.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "runtime/src/c_api/statuses.h"
#include "runtime/src/core/fail.h"
#include "tenfold/load_executable.h"

// NOLINTBEGIN(readability-identifier-naming)

struct tenfold_executable {
  tenfold::Executable executable;
};

struct tenfold_workspace {
  tenfold::Executable executable;
  tenfold::Workspace workspace;
  /// Room for the buffers of a call.
  std::vector<tenfold::InputBuffer> inputs;
  std::vector<tenfold::OutputBuffer> outputs;
};

// NOLINTEND(readability-identifier-naming)

namespace tenfold::c_api {
namespace {

/// In the order of their numbers, which start at 1 and never change.
constexpr DType dtypes[] = {bool_, int32, int64,  float32, float64, complex64, complex128, int8,
                            int16, uint8, uint16, uint32,  uint64,  float16,   bfloat16};
static_assert(std::size(dtypes) == std::size(detail::dtype_facts));
static_assert(int{TENFOLD_MAX_RANK} == max_rank);

int number_of(DType dtype) {
  const DType* const found = std::ranges::find(dtypes, dtype);
  return found == std::end(dtypes) ? TENFOLD_OTHER_DTYPE : static_cast<int>(found - dtypes) + 1;
}

/// The call refuses what this gives for an unknown number.
DType dtype_numbered(int number) {
  const auto index = static_cast<unsigned>(number) - 1;
  return index < std::size(dtypes) ? dtypes[index] : static_cast<DType>(UINT8_MAX);
}

template <class T>
T* not_null(T* pointer, const char* op, const char* name) {
  if (pointer == nullptr) [[unlikely]] {
    fail<ArgumentError>("{}: {} is null", op, name);
  }
  return pointer;
}

Sizes named(const char* op, const Executable& executable, const std::int64_t* values,
            std::size_t count) {
  const std::vector<std::string>& symbols = executable.symbols();
  if (count != symbols.size()) {
    fail<ShapeError>("{}: size_count is {}, but the symbols are {}", op, count,
                     list_to_string(symbols));
  }
  Sizes sizes;
  for (std::size_t i = 0; i < count; ++i) sizes[symbols[i]] = not_null(values, op, "sizes")[i];
  return sizes;
}

enum class Side : bool { Input, Output };

void describe(Side side, const tenfold_executable* handle, std::size_t number,
              const std::int64_t* values, std::size_t count, tenfold_spec* result) {
  const bool is_input = side == Side::Input;
  const char* const op = is_input ? "tenfold_input_spec" : "tenfold_output_spec";
  const Executable& executable = not_null(handle, op, "the executable")->executable;
  const std::vector<Spec>& specs = is_input ? executable.inputs() : executable.outputs();
  if (number >= specs.size()) {
    fail<IndexError>("{}: the number is {}, but there are {}, numbered from 0", op, number,
                     specs.size());
  }
  Shape shape = specs[number].shape;
  if (count > 0) {
    const Sizes sizes = named(op, executable, values, count);
    shape = (is_input ? executable.input_shapes(sizes) : executable.output_shapes(sizes))[number];
  }
  const auto known = [](Dim size) { return size.is_static() ? size.value() : -1; };
  tenfold_spec spec = {};
  spec.dtype = number_of(specs[number].dtype);
  spec.rank = static_cast<int>(shape.size());
  spec.is_donated =
      is_input && std::ranges::binary_search(executable.donated(), static_cast<int>(number));
  spec.size = known(element_count(shape));
  std::ranges::transform(shape, spec.shape, known);
  *not_null(result, op, "spec") = spec;
}

template <class Buffer>
void convert(const tenfold_buffer* given, std::size_t count, std::vector<Buffer>& buffers,
             const char* name) {
  if (count != buffers.size()) [[unlikely]] {
    fail<ArgumentError>("tenfold_run: the number of {} is {}, but must be {}", name, count,
                        buffers.size());
  }
  if (count > 0 && given == nullptr) [[unlikely]] {
    fail<ArgumentError>("tenfold_run: the list of {} is null", name);
  }
  for (Buffer& buffer : buffers) {
    buffer = {given->data, given->size, dtype_numbered(given->dtype)};
    ++given;
  }
}

}  // namespace
}  // namespace tenfold::c_api

using namespace tenfold;
using namespace tenfold::c_api;

int tenfold_load_executable(const char* path, tenfold_executable** executable) {
  return status_of([&] {
    const char* const op = "tenfold_load_executable";
    *not_null(executable, op, "the place for the executable") = nullptr;
    const std::string name = not_null(path, op, "the path");
    *executable = new tenfold_executable{load_executable(name, {.device = cpu()})};
  });
}

int tenfold_load_executable_bytes(const void* bytes, size_t length,
                                  tenfold_executable** executable) {
  return status_of([&] {
    const char* const op = "tenfold_load_executable_bytes";
    *not_null(executable, op, "the place for the executable") = nullptr;
    const std::span contents(static_cast<const std::byte*>(not_null(bytes, op, "bytes")), length);
    *executable = new tenfold_executable{load_executable(contents, {.device = cpu()})};
  });
}

void tenfold_free_executable(tenfold_executable* executable) { delete executable; }

size_t tenfold_input_count(const tenfold_executable* executable) {
  return executable == nullptr ? 0 : executable->executable.inputs().size();
}

size_t tenfold_output_count(const tenfold_executable* executable) {
  return executable == nullptr ? 0 : executable->executable.outputs().size();
}

size_t tenfold_symbol_count(const tenfold_executable* executable) {
  return executable == nullptr ? 0 : executable->executable.symbols().size();
}

const char* tenfold_symbol_name(const tenfold_executable* executable, size_t number) {
  if (number >= tenfold_symbol_count(executable)) return nullptr;
  return executable->executable.symbols()[number].c_str();
}

int tenfold_input_spec(const tenfold_executable* executable, size_t number, const int64_t* sizes,
                       size_t size_count, tenfold_spec* spec) {
  return status_of([&] { describe(Side::Input, executable, number, sizes, size_count, spec); });
}

int tenfold_output_spec(const tenfold_executable* executable, size_t number, const int64_t* sizes,
                        size_t size_count, tenfold_spec* spec) {
  return status_of([&] { describe(Side::Output, executable, number, sizes, size_count, spec); });
}

int tenfold_make_workspace(const tenfold_executable* executable, const int64_t* sizes,
                           size_t size_count, int threads, tenfold_workspace** workspace) {
  return status_of([&] {
    const char* const op = "tenfold_make_workspace";
    *not_null(workspace, op, "the place for the workspace") = nullptr;
    const Executable& served = not_null(executable, op, "the executable")->executable;
    *workspace = new tenfold_workspace{
        served, Workspace(served, named(op, served, sizes, size_count), {.threads = threads}),
        std::vector<InputBuffer>(served.inputs().size()),
        std::vector<OutputBuffer>(served.outputs().size())};
  });
}

int tenfold_resize_workspace(tenfold_workspace* workspace, const int64_t* sizes,
                             size_t size_count) {
  return status_of([&] {
    const char* const op = "tenfold_resize_workspace";
    tenfold_workspace& held = *not_null(workspace, op, "the workspace");
    held.workspace.resize(named(op, held.executable, sizes, size_count));
  });
}

void tenfold_free_workspace(tenfold_workspace* workspace) { delete workspace; }

int tenfold_run(tenfold_workspace* workspace, const tenfold_buffer* inputs, size_t input_count,
                const tenfold_buffer* outputs, size_t output_count) {
  return status_of([&] {
    tenfold_workspace& held = *not_null(workspace, "tenfold_run", "the workspace");
    convert(inputs, input_count, held.inputs, "inputs");
    convert(outputs, output_count, held.outputs, "outputs");
    held.executable.run(held.inputs, held.outputs, held.workspace);
  });
}
