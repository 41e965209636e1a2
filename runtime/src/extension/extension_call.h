#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/primitives/call.h"
#include "tenfold/extension.h"

namespace tenfold {

/// An op with its attributes and operand types, and what its shape rule made of them.
struct detail::ExtensionUse {
  Extension op;
  ExtensionAttributes attributes;
  std::vector<TensorType> operand_types;
  /// Those of the call, once there is one.
  std::span<const TensorType> result_types = {};
  Dim workspace_bytes = 0;
  /// The thread count that the workspace was sized for, or 0 if the rule did not ask.
  int workers = 0;

  Device device() const {
    if (!operand_types.empty()) return operand_types.front().device;
    return result_types.empty() ? cpu() : result_types.front().device;
  }
};

struct detail::ExtensionBuffers {
  const Refs<ArrayRef>& operands;
  const Refs<ArrayRef>& results;
  std::byte* workspace;
};

struct Extension::State {
  ExtensionDefinition definition;
  /// No other op of this process has had it.
  std::uint64_t number;
};

/// One use of an extension op.
class ExtensionCall final : public BufferCall {
 public:
  ExtensionCall(detail::ExtensionUse use, std::vector<TensorType> results);

  const detail::ExtensionUse& use() const { return use_; }
  const ExtensionDefinition& definition() const { return use_.op.state_->definition; }

  std::string_view name() const override { return definition().name; }
  std::string identity() const override;
  CallRef with_sizes(const Substitution& sizes) const override;
  bool can_fail() const override { return definition().can_fail; }
  std::int64_t workspace_bytes() const override { return use_.workspace_bytes.value(); }
  void run(const Refs<ArrayRef>& operands, const Refs<ArrayRef>& results,
           std::byte* workspace) const override;

 private:
  void run_kernel(const detail::ExtensionBuffers& buffers) const;

  detail::ExtensionUse use_;
};

/// Throws unless `value`, which the message calls `what`, has exactly `type`.
void check_has_type(std::string_view op, std::string_view what, int position, const Tensor& value,
                    const TensorType& type);

}  // namespace tenfold
