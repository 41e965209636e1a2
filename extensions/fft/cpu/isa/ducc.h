#pragma once

// To be included before any header of ducc.

// Its headers then reopen this namespace, and so define nothing that could meet the copy for
// another instruction set, or the host program's. The type IDs by which its passes dispatch also
// compare as pointers instead of strings.
inline namespace {  // NOLINT(misc-anonymous-namespace-in-header)
namespace ducc0 {}
}  // namespace

#define DUCC0_NO_LOWLEVEL_THREADING
