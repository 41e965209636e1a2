#pragma once

#include <cstddef>
#include <cstdint>

/// Computes an Elementwise primitive by its eager kernel, for a vector of generated code in which
/// some lane is beyond the fast path. `op` and `dtype` are the numbers of an Op and of its
/// operands' DType. `parts` holds `lanes` numbers for each operand in turn, or for the real and
/// then the imaginary part of each, and the result replaces the first of them in the same form.
/// Returns 0.
extern "C" std::int32_t tenfold_compute_rare_lanes(std::int32_t op, std::int32_t dtype,
                                                   std::int32_t lanes, std::byte* parts) noexcept;
