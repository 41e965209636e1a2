#pragma once

#include <string_view>

#include "codegen/src/jit/call_signature.h"
#include "tenfold/compile.h"

namespace tenfold {

/// The first half of `compile`: a graph that captures nothing. Errors are in the name of `op`.
TracedCall trace_specs(std::string_view op, const detail::FlatArguments& arguments,
                       const detail::FlatFunction& function, const CompileOptions& options);

}  // namespace tenfold
