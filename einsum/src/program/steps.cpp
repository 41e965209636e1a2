#include "einsum/src/program/steps.h"

#include "runtime/src/primitives/interpreter.h"
#include "tenfold/contraction.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold::contraction {

Tensor prepare_operand(Tensor x, const Read& read, DType dtype) {
  if (!read.squeezed.empty()) x = squeeze(x, read.squeezed);
  if (!read.diagonal.empty()) x = bind(Op::Diagonal, AxesAttributes{read.diagonal}, {x});
  if (x.dtype() != dtype || x.is_weak()) x = astype(x, dtype);
  if (read.summed.empty()) return x;
  return dtype == bool_ ? any(x, read.summed) : sum(x, read.summed, {.dtype = dtype});
}

Tensor arrange(Tensor x, const Read& read) {
  if (!read.permutation.empty()) x = permute_dims(x, read.permutation);
  if (!read.expanded.empty()) x = expand_dims(x, read.expanded);
  return x;
}

Tensor apply(const Step& step, const Tensor& lhs, const Tensor& rhs) {
  return step.dot ? dot_general(lhs, rhs, *step.dot) : multiply(lhs, rhs);
}

}  // namespace tenfold::contraction
