#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/primitives/op.h"
#include "tenfold/dtype.h"

namespace tenfold {

/// What machine code calls an op and a dtype. Saved files hold these numbers, so they never change.
std::int32_t lasting_number(Op op);
std::int32_t lasting_number(DType dtype);

}  // namespace tenfold

/// Computes an Elementwise primitive by its eager kernel, for a vector of generated code in which
/// some lane is beyond the fast path. `op` and `dtype` are the lasting numbers of an Op and of its
/// operands' DType. `parts` holds `lanes` numbers for each operand in turn, or for the real and
/// then the imaginary part of each, and the result replaces the first of them in the same form.
/// Returns 0.
extern "C" std::int32_t tenfold_compute_rare_lanes(std::int32_t op, std::int32_t dtype,
                                                   std::int32_t lanes, std::byte* parts) noexcept;
