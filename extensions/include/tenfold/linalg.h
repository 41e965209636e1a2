#pragma once

// Linear algebra on the last two axes of a tensor. The axes before those are a batch, and the
// batches of two operands broadcast. Bools and integers give float64.

#include "tenfold/linalg/factorisations.h"
#include "tenfold/linalg/krylov.h"
#include "tenfold/linalg/matrix_functions.h"
#include "tenfold/linalg/norms.h"
#include "tenfold/linalg/products.h"
#include "tenfold/linalg/solve.h"
#include "tenfold/linalg/truncation.h"
