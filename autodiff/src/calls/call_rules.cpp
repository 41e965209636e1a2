#include "autodiff/src/calls/call_rules.h"

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

template <class Request>
auto by_kind(const Request& request) {
  const Call& call = *request.self;
  switch (call.kind()) {
    case Call::Kind::Jit: return transform(static_cast<const JitCall&>(call), request);
    case Call::Kind::Checkpoint:
      return transform(static_cast<const CheckpointCall&>(call), request);
    case Call::Kind::Cond: return transform(static_cast<const CondCall&>(call), request);
    case Call::Kind::While: return transform(static_cast<const WhileCall&>(call), request);
    case Call::Kind::Scan: return transform(static_cast<const ScanCall&>(call), request);
    case Call::Kind::Custom: return transform(static_cast<const CustomCall&>(call), request);
    case Call::Kind::Extension: return transform(static_cast<const BufferCall&>(call), request);
  }
  fail<InternalError>("internal error, please report it: {} is of no known kind", call.name());
}

}  // namespace

Duals transform_call(const ForwardRequest& request) { return by_kind(request); }
Linearised transform_call(const ReverseRequest& request) { return by_kind(request); }
Batch transform_call(const BatchRequest& request) { return by_kind(request); }

}  // namespace tenfold
