#pragma once

#include <tenfold/tensor.h>

// The Ising model on a square lattice with periodic edges, unit coupling and no field. Both
// functions give ln Z a site, for `side` × `side` sites at the inverse temperature `beta` > 0.

/// By contracting a network with one tensor for each site.
tenfold::Tensor ising_log_partition(const tenfold::Tensor& beta, int side);

/// By Kaufman's closed form.
double exact_ising_log_partition(double beta, int side);
