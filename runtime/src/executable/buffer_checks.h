#pragma once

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

  /// The types are static.
  BufferChecks(const std::vector<TensorType>& inputs, const std::vector<TensorType>& outputs,
               const std::vector<int>& donated);

  /// Throws unless the buffers are as `Executable::run` asks, and lie apart from `workspace`.
  void operator()(Inputs inputs, Outputs outputs, std::span<const std::byte> workspace);

  /// In the call that was last checked, the output that is the memory of an input, if any.
  int output_over(std::size_t input) const { return inputs_[input].output_over; }

  std::size_t input_bytes(std::size_t input) const { return inputs_[input].bytes; }
  std::size_t output_bytes(std::size_t output) const { return outputs_[output].bytes; }

 private:
  struct Expected {
    explicit Expected(const TensorType& given);

    std::size_t size;
    std::size_t bytes;
    std::uintptr_t alignment;
    bool is_donated = false;
    int output_over = no_output;
    TensorType type;
  };

  /// Memory that the call writes.
  struct Region {
    std::uintptr_t begin;
    std::uintptr_t end;
    /// `no_output` for the workspace.
    int output;
  };

  template <class Buffer>
  static void check_each(std::span<const Buffer> buffers, const std::vector<Expected>& expected,
                         const char* role);
  [[noreturn]] static void refuse(const InputBuffer& buffer, const Expected& expected,
                                  const char* role, std::size_t number);

  std::vector<Expected> inputs_;
  std::vector<Expected> outputs_;
  std::vector<Region> written_;
};

}  // namespace tenfold
