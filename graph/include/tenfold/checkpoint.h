#pragma once

#include <type_traits>
#include <utility>

#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/detail/tree_call.h"

namespace tenfold {
namespace detail {

template <class Function>
class Checkpointed {
 public:
  explicit Checkpointed(Function function) : function_(std::move(function)) {}

  template <class... Given>
    requires TraceableWith<Function, Given...>
  auto operator()(const Given&... given) const {
    TreeCall call(function_, detail::pass_arguments<Function>(given...));
    return call.result.fill(detail::checkpoint(call.flat(), call.leaves));
  }

 private:
  mutable Function function_;
};

}  // namespace detail

/// The same function, except that reverse mode keeps only its arguments and captures, and computes
/// all else again. Each call traces it, so it cannot read its tensors' elements.
template <class Function>
auto checkpoint(Function function) {
  return detail::Checkpointed<Function>(std::move(function));
}

}  // namespace tenfold
