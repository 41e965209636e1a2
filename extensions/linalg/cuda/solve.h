#pragma once

#include "extensions/linalg/cuda/session.h"
#include "extensions/linalg/cuda/stack.h"

namespace tenfold::linalg::cuda {

/// As in TriangularOptions.
struct Triangle {
  bool lower = false;
  bool unit_diagonal = false;
  bool adjoint = false;
  bool from_right = false;
};

/// Overwrites each of `b` with its solution. Both hold row-major matrices.
void substitute(Session& session, const Stack& a, const Stack& b, const Triangle& triangle);

}  // namespace tenfold::linalg::cuda
