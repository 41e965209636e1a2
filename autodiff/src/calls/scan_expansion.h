#pragma once

#include <optional>

#include "graph/src/calls/control_flow_calls.h"

namespace tenfold {

/// A graph of the scan's operands that gives the same bits, and that reverse mode should take in
/// its place; or nothing. The scans in it may expand in turn.
///
/// Work on invariants alone moves ahead of the loop, so that it is differentiated once and not at
/// every step. A scan with more steps than checkpoints becomes a scan over shorter ones.
std::optional<Graph> expand_for_reverse(const ScanCall& call);

}  // namespace tenfold
