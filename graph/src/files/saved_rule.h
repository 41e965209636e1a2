#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/src/calls/custom_call.h"

namespace tenfold {

/// A custom rule as graphs. They take the primals, and then a tangent for each inexact primal or a
/// cotangent for each inexact result.
struct SavedRule {
  enum class Kind : std::uint8_t { Lost, Jvp, Vjp };

  Kind kind = Kind::Lost;
  std::string name = {};
  /// Gives the results, and then the tangents; or else only the cotangents.
  Graph linear = {};
  /// For each tangent or cotangent that the rule gives, 1 if `linear` has it, or 0 if it is zero.
  std::vector<int> present = {};
  /// Of a vjp rule: from the primals alone to the results.
  Graph forward = {};
  /// Why it is lost.
  std::string reason = {};
};

/// Traces the rule of a call that has a body. One that Tenfold refuses to trace is lost.
SavedRule trace_rule(const CustomCall& call);

/// One that is lost throws UnsupportedError when it is applied.
std::shared_ptr<const CustomRule> rule_of(SavedRule saved);

}  // namespace tenfold
