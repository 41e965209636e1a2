#pragma once

#include <cstdint>
#include <string>

#include "tenfold/extension.h"

namespace tenfold::linalg::ops {

/// What became of one matrix.
enum class Outcome : std::uint8_t { Done, NotFinite, NotConverged, Singular, NotPositiveDefinite };

/// The public function that errors name.
std::string caller(const ExtensionContext& context);

/// Throws the NumericalError for the matrix at this row-major position in the batch.
[[noreturn]] void throw_failure(const ExtensionContext& context, Outcome outcome,
                                std::int64_t position);

}  // namespace tenfold::linalg::ops
