#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tenfold/dtype.h"
#include "tenfold/shape.h"
#include "tenfold/tensor.h"

namespace tenfold::perf {

using Tensors = std::vector<Tensor>;

struct Input {
  DType dtype;
  Shape shape;
  /// If it is not 0, the elements are indexes below it.
  std::int64_t index_bound = 0;
};

/// One program, which is timed both eagerly and compiled.
struct Case {
  std::string name;
  std::vector<Input> inputs;
  /// The operations of the formula as it is written. An elementary function counts as one.
  double flops;
  /// It gives a tensor with elements of its own, never a view.
  std::function<Tensor(const Tensors&)> function;
};

std::vector<Case> all_cases();

/// The same scattered values in every run; numbers lie between -1 and 1.
Tensor make_input(const Input& input, int position);

}  // namespace tenfold::perf
