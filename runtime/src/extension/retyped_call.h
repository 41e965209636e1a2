#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/src/primitives/call.h"

namespace tenfold {

/// An extension op whose results are typed as if on the CPU, and whose arrays lie on `runs_on`.
class RetypedCall final : public BufferCall {
 public:
  RetypedCall(const CallRef& call, Device runs_on);

  const BufferCall& original() const { return *call_; }

  std::string_view name() const override { return call_->name(); }
  std::string identity() const override { return call_->identity(); }
  bool can_fail() const override { return call_->can_fail(); }
  CallRef with_sizes(const Substitution& sizes) const override;
  std::int64_t workspace_bytes() const override;
  void run(const Refs<ArrayRef>& operands, const Refs<ArrayRef>& results,
           std::byte* workspace) const override;

 private:
  Device own_device() const { return call_->result_types()[0].device; }
  bool is_at_home() const { return own_device() == runs_on_; }

  std::shared_ptr<const BufferCall> call_;
  Device runs_on_;
};

}  // namespace tenfold
