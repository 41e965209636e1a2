#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_type.h"
#include "tenfold/tensor.h"

namespace tenfold {

using Tensors = std::vector<Tensor>;

/// An op that is an object rather than a row of the op table, and has any number of results. It is
/// made for operands of certain types, and never changes, so threads and graphs share it.
class Call {
 public:
  /// All but the last are in graph/src/calls; that one is a BufferCall.
  enum class Kind : std::uint8_t { Jit, Checkpoint, Cond, While, Scan, Custom, Extension };

  Call(Kind kind, std::vector<TensorType> result_types);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  Kind kind() const { return kind_; }
  const std::vector<TensorType>& result_types() const { return result_types_; }

  virtual std::string_view name() const = 0;

  /// Text that two calls share only if they mean the same. By default, no two share it.
  virtual std::string identity() const;

  /// True if it can fail on some values, so that it runs even if nothing reads its results.
  virtual bool can_fail() const = 0;

  /// The same call with these in place of its symbols, or null if that would change nothing.
  virtual std::shared_ptr<const Call> with_sizes(const Substitution& sizes) const;

  /// Computes it now. No interpreter is active, and the operands are concrete and off the tape.
  virtual Tensors evaluate(std::span<const Tensor> operands) const = 0;

 private:
  Kind kind_;
  std::uint64_t number_;
  std::vector<TensorType> result_types_;
};

using CallRef = std::shared_ptr<const Call>;

/// A call that is one kernel, which compiled code runs on its own buffers.
class BufferCall : public Call {
 public:
  explicit BufferCall(std::vector<TensorType> result_types);

  virtual std::int64_t workspace_bytes() const = 0;

  /// Operands may have any strides. Results are contiguous and overlap nothing. The caller holds a
  /// DefaultFloatMode, and `workspace` is aligned as Storage is.
  virtual void run(const Refs<ArrayRef>& operands, const Refs<ArrayRef>& results,
                   std::byte* workspace) const = 0;

  Tensors evaluate(std::span<const Tensor> operands) const final;
};

std::vector<TensorType> types_of(std::span<const Tensor> tensors);

}  // namespace tenfold
