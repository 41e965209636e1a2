#include "runtime/src/executable/buffer_checks.h"

#include <algorithm>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"

namespace tenfold {
namespace {

/// Beyond this many pairs of buffers, sorting is quicker than comparing each pair.
constexpr std::size_t most_pairs = 128;

}  // namespace

BufferChecks::BufferChecks(const std::vector<TensorType>& inputs,
                           const std::vector<TensorType>& outputs, const std::vector<int>& donated)
    : input_count_(inputs.size()),
      output_count_(outputs.size()),
      has_few_pairs_((inputs.size() + outputs.size()) * outputs.size() <= most_pairs),
      ports_(inputs.size() + outputs.size() + 1) {
  inputs_ = ports_.data();
  outputs_ = inputs_ + input_count_;
  end_ = inputs_;
  for (const std::vector<TensorType>* const types : {&inputs, &outputs}) {
    for (const TensorType& type : *types) {
      Port& port = *end_++;
      // No caller's buffer lies here, so the first address is always checked.
      port.begin = port.end = reinterpret_cast<std::uintptr_t>(&port);
      port.size = static_cast<std::size_t>(element_count(type.shape).value());
      port.bytes = static_cast<std::size_t>(byte_count(type));
      // A GPU loads a complex number with one instruction.
      port.low_bits =
          (type.device.is_cpu() ? detail::facts(type.dtype).alignment : itemsize(type.dtype)) - 1;
      port.dtype = type.dtype;
      shapes_.push_back(type.shape);
    }
  }
  for (const int input : donated) inputs_[input].is_donated = true;
  written_.reserve(output_count_ + 1);
}

void BufferChecks::keep_apart_from(std::span<const std::byte> workspace) {
  const auto begin = reinterpret_cast<std::uintptr_t>(workspace.data());
  ports_.back() = {.begin = begin, .end = begin + workspace.size(), .bytes = workspace.size()};
  end_ = ports_.data() + ports_.size();
}

void BufferChecks::refuse_counts(std::size_t inputs, std::size_t outputs) const {
  const bool of_inputs = inputs != input_count_;
  const std::size_t wanted = of_inputs ? input_count_ : output_count_;
  fail<ArgumentError>("run: it takes {} {}{}, but was given {}", wanted,
                      of_inputs ? "input" : "output", wanted == 1 ? "" : "s",
                      of_inputs ? inputs : outputs);
}

void BufferChecks::refuse(const Port& port, const void* data, std::size_t size, DType dtype) const {
  const std::string which = &port < outputs_ ? fmt::format("input {}", &port - inputs_)
                                             : fmt::format("output {}", &port - outputs_);
  if (dtype != port.dtype) {
    fail<DTypeError>("run: {} holds {}, but must hold {}", which,
                     is_dtype(dtype) ? name(dtype) : "no known dtype", port.dtype);
  }
  if (size != port.size) {
    fail<ShapeError>(
        "run: {} has {} elements, but must have {}: at the workspace's sizes, its shape is {}",
        which, size, port.size, shapes_[&port - inputs_]);
  }
  if (data == nullptr) fail<ArgumentError>("run: {} is null, but has {} elements", which, size);
  fail<ArgumentError>("run: {} is at {}, but {} must be aligned to {} bytes", which, data, dtype,
                      port.low_bits + 1);
}

void BufferChecks::check_overlaps() {
  const Port* const workspace = &ports_.back();
  const auto name_of = [&](const Port* port) {
    return port == workspace ? "the workspace's memory" : fmt::format("output {}", port - outputs_);
  };
  written_.clear();
  for (const Port* port = outputs_; port != end_; ++port) {
    if (port->bytes > 0) written_.push_back(port);
  }
  std::ranges::sort(written_, {}, &Port::begin);
  for (std::size_t i = 1; i < written_.size(); ++i) {
    if (written_[i - 1]->end <= written_[i]->begin) continue;
    const auto [first, second] = std::minmax(written_[i - 1], written_[i]);
    fail<ArgumentError>("run: {} overlaps {}; give each its own memory", name_of(first),
                        name_of(second));
  }

  for (std::size_t i = 0; i < input_count_; ++i) {
    Port& input = inputs_[i];
    input.output_over = no_output;
    const auto next = std::ranges::partition_point(
        written_, [&](const Port* any) { return any->end <= input.begin; });
    if (next == written_.end() || (*next)->begin >= input.end || input.bytes == 0) continue;
    const Port* const over = *next;
    if (over == workspace || !input.is_donated) {
      fail<ArgumentError>("run: input {} overlaps {}; give each its own memory{}", i, name_of(over),
                          over == workspace ? "" : ", or donate the input when you compile");
    }
    if (over->begin != input.begin || over->end != input.end) {
      fail<ArgumentError>(
          "run: input {} overlaps a part of {}; a donated input must be all of an output's memory, "
          "or none of it",
          i, name_of(over));
    }
    input.output_over = static_cast<int>(over - outputs_);
  }
}

}  // namespace tenfold
