#pragma once

#include <optional>

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Random numbers are a pure function of a key and of their position, so they are the same eagerly
// and compiled, at any thread count and on any device. Use a key once: draw from it, or split it.
//
// A key is a uint64. A tensor of keys gives a sample for each, and its axes come before `shape`.
// Samples lie on the key's device.

namespace tenfold::random {

/// From an integer, or a tensor of them.
Tensor key(const Operand& seed, std::optional<Device> device = {});
/// `count` independent keys. The one at position i is `fold_in(key, i)`.
Tensor split(const Tensor& key, Dim count = 2);
/// The key for an integer, such as the number of a step. The two broadcast.
Tensor fold_in(const Tensor& key, const Operand& data);

/// Of any integer dtype, with every value equally likely.
Tensor bits(const Tensor& key, const Shape& shape = {}, DType dtype = uint64);

/// Bounds, and the probability below, broadcast to the result, and the first two are
/// differentiable.
struct UniformOptions {
  DType dtype = float64;
  OwnedOperand low = 0;
  OwnedOperand high = 1;
};

/// `low + (high - low) u` for u in [0, 1).
Tensor uniform(const Tensor& key, const Shape& shape = {}, const UniformOptions& options = {});

/// With mean 0 and variance 1. The parts of a complex one have half of that each.
Tensor normal(const Tensor& key, const Shape& shape = {}, DType dtype = float64);

/// From `low` up to but not including `high`, with a relative bias below 2^-32. Numbers that leave
/// no choice are an ArgumentError; tensors that leave none give `low`.
Tensor integers(const Tensor& key, const Shape& shape, const Operand& low, const Operand& high,
                DType dtype = int64);

/// True with probability `p`, whose shape is the default.
Tensor bernoulli(const Tensor& key, const Operand& p = 0.5, const std::optional<Shape>& shape = {});

/// The int64 numbers below `count`, in a random order.
Tensor permutation(const Tensor& key, Dim count);
/// `x` with its positions along `axis` in such an order. It takes one key.
Tensor permutation(const Tensor& key, const Tensor& x, int axis = 0);

}  // namespace tenfold::random
