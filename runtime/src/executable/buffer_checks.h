#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/src/core/tensor_type.h"
#include "tenfold/buffers.h"

namespace tenfold {

using Inputs = std::span<const InputBuffer>;
using Outputs = std::span<const OutputBuffer>;

/// What the buffers of a call must be. It allocates only to throw, and serves one thread at a time.
class BufferChecks {
 public:
  static constexpr int no_output = -1;

  /// An input or an output, and the memory that it was last given.
  struct Port {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::size_t size = 0;
    std::size_t bytes = 0;
    /// The bits of an address that must be 0.
    std::uintptr_t low_bits = 0;
    DType dtype = float64;
    bool is_donated = false;
    int output_over = no_output;

    std::byte* data() const { return reinterpret_cast<std::byte*>(begin); }
  };

  /// The types are static.
  BufferChecks(const std::vector<TensorType>& inputs, const std::vector<TensorType>& outputs,
               const std::vector<int>& donated);
  BufferChecks(const BufferChecks&) = delete;
  BufferChecks& operator=(const BufferChecks&) = delete;

  /// No buffer may overlap this memory. It comes before any call.
  void keep_apart_from(std::span<const std::byte> workspace);

  /// Throws unless the buffers are as `Executable::run` asks. It gives false if each lies where it
  /// did in the last call, which passed.
  bool operator()(Inputs inputs, Outputs outputs) {
    if (inputs.size() != input_count_ || outputs.size() != output_count_) [[unlikely]] {
      refuse_counts(inputs.size(), outputs.size());
    }
    Port* port = inputs_;
    for (const InputBuffer& buffer : inputs) take(*port++, buffer);
    for (const OutputBuffer& buffer : outputs) take(*port++, buffer);
    if (!has_moved_) return false;
    has_overlaps_ = !has_few_pairs_ || may_overlap();
    if (has_overlaps_) [[unlikely]] {
      check_overlaps();
    }
    has_moved_ = false;
    return true;
  }

  /// True only if these buffers would pass with no overlap at all, for a caller that has checked
  /// the counts. With those known, it is straight code. It fills `begins` with their addresses.
  template <std::size_t InputCount, std::size_t Count>
  [[gnu::always_inline]] bool are_plain(const InputBuffer* inputs, const OutputBuffer* outputs,
                                        std::array<std::uintptr_t, Count>& begins) const {
    const auto fits = [&](std::size_t i, const auto& buffer) {
      begins[i] = reinterpret_cast<std::uintptr_t>(buffer.data);
      return buffer.size == inputs_[i].size && buffer.dtype == inputs_[i].dtype && begins[i] != 0 &&
             (begins[i] & inputs_[i].low_bits) == 0;
    };
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) {
      if (!(i < InputCount ? fits(i, inputs[i]) : fits(i, outputs[i - InputCount]))) return false;
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Count; ++j) {
        if (i < InputCount || j >= i) break;
        // Two overlap if the last byte of one lies no further into the other than their lengths.
        const std::size_t last = inputs_[i].bytes - 1;
        if (begins[i] + last - begins[j] < last + inputs_[j].bytes) return false;
      }
    }
    return true;
  }

  /// The next call that passes gives true.
  void forget_last_call() { has_moved_ = true; }

  const Port& input(std::size_t number) const { return inputs_[number]; }
  const Port& output(std::size_t number) const { return outputs_[number]; }

  /// In the call that was last checked, the output that is the memory of an input, if any.
  int output_over(std::size_t number) const {
    return has_overlaps_ ? inputs_[number].output_over : no_output;
  }
  /// If it is false, `output_over` gives none.
  bool has_overlaps() const { return has_overlaps_; }

 private:
  template <class Buffer>
  void take(Port& port, const Buffer& buffer) {
    const auto address = reinterpret_cast<std::uintptr_t>(buffer.data);
    if (buffer.size != port.size || buffer.dtype != port.dtype) [[unlikely]] {
      refuse(port, buffer.data, buffer.size, buffer.dtype);
    }
    if (address == port.begin) return;
    if ((address & port.low_bits) != 0 || address == 0) [[unlikely]] {
      if (port.size > 0) refuse(port, buffer.data, buffer.size, buffer.dtype);
    }
    has_moved_ = true;
    port.begin = address;
    port.end = address + port.bytes;
  }

  /// Compares each port that is written with all those before it.
  bool may_overlap() const {
    for (const Port* written = outputs_; written != end_; ++written) {
      for (const Port* other = inputs_; other != written; ++other) {
        if (other->begin < written->end && written->begin < other->end) return true;
      }
    }
    return false;
  }

  void check_overlaps();
  [[noreturn]] void refuse_counts(std::size_t inputs, std::size_t outputs) const;
  [[noreturn]] void refuse(const Port& port, const void* data, std::size_t size, DType dtype) const;

  std::size_t input_count_;
  std::size_t output_count_;
  /// These point into `ports_`. The workspace is in use if it lies before `end_`.
  Port* inputs_ = nullptr;
  Port* outputs_ = nullptr;
  Port* end_ = nullptr;
  /// Whether some port has moved since overlaps were last ruled out.
  bool has_moved_ = true;
  bool has_few_pairs_;
  bool has_overlaps_ = false;

  /// The inputs, the outputs and the workspace.
  std::vector<Port> ports_;
  std::vector<Shape> shapes_;
  /// Room to sort the ports that are written.
  std::vector<const Port*> written_;
};

}  // namespace tenfold
