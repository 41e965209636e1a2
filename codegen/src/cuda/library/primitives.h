#pragma once

#include "codegen/src/cuda/library/work_builder.h"
#include "runtime/src/gpu/compiler.h"

// Each adds the work of a primitive. Operand i is buffer i, and the result comes after them. Only
// `add_primitive` takes an empty result.

namespace tenfold::gpu::library {

void add_primitive(WorkBuilder& work, const PrimitiveUse& use);

void add_iota(WorkBuilder& work, const PrimitiveUse& use);
void add_pad(WorkBuilder& work, const PrimitiveUse& use);
void add_concat(WorkBuilder& work, const PrimitiveUse& use);
void add_gather(WorkBuilder& work, const PrimitiveUse& use);
void add_scatter(WorkBuilder& work, const PrimitiveUse& use);
void add_contraction(WorkBuilder& work, const PrimitiveUse& use);
void add_scan(WorkBuilder& work, const PrimitiveUse& use);
void add_argsort(WorkBuilder& work, const PrimitiveUse& use);
void add_check_index(WorkBuilder& work, const PrimitiveUse& use);

}  // namespace tenfold::gpu::library
