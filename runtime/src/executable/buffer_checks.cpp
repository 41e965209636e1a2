#include "runtime/src/executable/buffer_checks.h"

#include <algorithm>
#include <string>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

std::uintptr_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

std::string name_of(int output) {
  return output == BufferChecks::no_output ? "the workspace's memory"
                                           : fmt::format("output {}", output);
}

}  // namespace

BufferChecks::Expected::Expected(const TensorType& given)
    : size(static_cast<std::size_t>(element_count(given.shape).value())),
      bytes(static_cast<std::size_t>(byte_count(given))),
      // A GPU loads a complex number with one instruction.
      alignment(itemsize(given.device.is_cpu() ? real_dtype(given.dtype) : given.dtype)),
      type(given) {}

BufferChecks::BufferChecks(const std::vector<TensorType>& inputs,
                           const std::vector<TensorType>& outputs, const std::vector<int>& donated)
    : inputs_(inputs.begin(), inputs.end()),
      outputs_(outputs.begin(), outputs.end()),
      written_(outputs.size() + 1) {
  for (const int input : donated) inputs_[input].is_donated = true;
}

void BufferChecks::refuse(const InputBuffer& buffer, const Expected& expected, const char* role,
                          std::size_t number) {
  const TensorType& type = expected.type;
  if (buffer.dtype != type.dtype) {
    const bool is_known = static_cast<std::size_t>(buffer.dtype) < std::size(detail::dtype_facts);
    fail<DTypeError>("run: {} {} holds {}, but must hold {}", role, number,
                     is_known ? name(buffer.dtype) : "no known dtype", type.dtype);
  }
  if (buffer.size != expected.size) {
    fail<ShapeError>(
        "run: {} {} has {} elements, but must have {}: at the workspace's sizes, its shape is {}",
        role, number, buffer.size, expected.size, type.shape);
  }
  if (buffer.data == nullptr) {
    fail<ArgumentError>("run: {} {} is null, but has {} elements", role, number, buffer.size);
  }
  fail<ArgumentError>("run: {} {} is at {}, but {} must be aligned to {} bytes", role, number,
                      buffer.data, type.dtype, expected.alignment);
}

template <class Buffer>
void BufferChecks::check_each(std::span<const Buffer> buffers,
                              const std::vector<Expected>& expected, const char* role) {
  if (buffers.size() != expected.size()) {
    fail<ArgumentError>("run: it takes {} {}{}, but was given {}", expected.size(), role,
                        expected.size() == 1 ? "" : "s", buffers.size());
  }
  const Expected* wanted = expected.data();
  for (const Buffer& buffer : buffers) {
    const bool is_placed =
        buffer.data != nullptr && (address_of(buffer.data) & (wanted->alignment - 1)) == 0;
    if (buffer.dtype != wanted->type.dtype || buffer.size != wanted->size ||
        (!is_placed && buffer.size > 0)) [[unlikely]] {
      refuse({buffer.data, buffer.size, buffer.dtype}, *wanted, role, wanted - expected.data());
    }
    ++wanted;
  }
}

void BufferChecks::operator()(Inputs inputs, Outputs outputs,
                              std::span<const std::byte> workspace) {
  check_each(inputs, inputs_, "input");
  check_each(outputs, outputs_, "output");

  Region* const first = written_.data();
  Region* last = first;
  const auto add = [&](const void* data, std::size_t bytes, int output) {
    if (bytes > 0) *last++ = {address_of(data), address_of(data) + bytes, output};
  };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    add(outputs[i].data, outputs_[i].bytes, static_cast<int>(i));
  }
  add(workspace.data(), workspace.size(), no_output);
  if (last - first > 2) {
    std::ranges::sort(first, last, {}, &Region::begin);
  } else if (last - first == 2 && first[0].begin > first[1].begin) {
    std::swap(first[0], first[1]);
  }
  for (const Region* region = first + 1; region < last; ++region) {
    if (region[-1].end <= region->begin) continue;
    fail<ArgumentError>("run: {} overlaps {}; give each its own memory", name_of(region[-1].output),
                        name_of(region->output));
  }

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Expected& input = inputs_[i];
    const std::uintptr_t begin = address_of(inputs[i].data);
    const std::uintptr_t end = begin + input.bytes;
    const Region* const next =
        std::partition_point(first, last, [&](const Region& any) { return any.end <= begin; });
    input.output_over = no_output;
    if (next == last || next->begin >= end || begin == end) continue;
    if (next->output == no_output) {
      fail<ArgumentError>("run: input {} overlaps the workspace's memory; give each its own", i);
    }
    if (!input.is_donated) {
      fail<ArgumentError>(
          "run: input {} overlaps output {}; give each its own memory, or donate the input when "
          "you compile",
          i, next->output);
    }
    if (next->begin != begin || next->end != end) {
      fail<ArgumentError>(
          "run: input {} overlaps a part of output {}; a donated input must be all of an output's "
          "memory, or none of it",
          i, next->output);
    }
    input.output_over = next->output;
  }
}

}  // namespace tenfold
