#include "tenfold/random.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/ops/float_bits.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/evaluate_in_pieces.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/dtype_limits.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/sorting.h"
#include "tenfold/special.h"

// Keys, bits and uniform numbers are those of JAX's default generator. Words are held as int64.

namespace tenfold::random {
namespace {

constexpr std::int64_t low_half = 0xffffffff;

void check_key(std::string_view op, const Tensor& key) {
  if (key.dtype() != uint64) {
    fail<DTypeError>("{}: a key is a uint64, not {}; make one with random.key(seed)", op,
                     key.dtype());
  }
}

Tensor as_word(std::string_view op, const Operand& integer) {
  check_dtype(op, Accepts::Integer, dtype_of_operand(integer));
  return integer.is_tensor() ? astype(integer.tensor(), int64) : scalar(integer.scalar().integer());
}

Tensor threefry(const Tensor& key, const Tensor& counter) {
  return bind(Op::Threefry, NoAttributes{}, {key, counter});
}

/// Gives `sample(key, counter)` for each key and position, which is of `dtype`.
template <class Sample>
Tensor draw(std::string_view op, const Tensor& key, const Shape& shape, DType dtype,
            const Sample& sample) {
  check_key(op, key);
  const TensorType type = {dtype, joined(key.shape(), shape), key.device()};
  check_size(op, {int64, type.shape});
  const Tensor keys =
      reshape(astype(key, int64),
              joined(key.shape(), Shape::filled(key.ndim() == 0 ? 0 : shape.size(), 1)));
  const Tensor counters = reshape(iota({element_count(shape)}, 0, int64, key.device()), shape);
  if (!gains_from_pieces({keys, counters}, type)) return sample(keys, counters);
  return evaluate_in_pieces({keys, counters}, type,
                            [&](const Refs<Tensor>& piece) { return sample(piece[0], piece[1]); });
}

/// The same for a sample that is made from one word.
template <class Sample>
Tensor from_words(std::string_view op, const Tensor& key, const Shape& shape, DType dtype,
                  const Sample& sample) {
  return draw(op, key, shape, dtype, [&](const Tensor& keys, const Tensor& counters) {
    return sample(threefry(keys, counters));
  });
}

Tensor upper(const Tensor& word) { return (word >> 32) & low_half; }

/// An integer of fewer than 64 bits comes from both halves of the word.
Tensor narrowed(const Tensor& word, DType dtype) {
  return astype(itemsize(dtype) == 8 ? word : word ^ (word >> 32), dtype);
}

/// A multiple of the spacing that `dtype` has above 1, in [0, 1).
Tensor fraction(const Tensor& word, DType dtype) {
  const int places = fraction_bits(dtype);
  const int spare = static_cast<int>(8 * itemsize(dtype)) - places;
  const DType wide = widened_float(dtype);
  Tensor top = (narrowed(word, bits_of(wide)) >> spare) & ((std::int64_t{1} << places) - 1);
  if (wide != dtype) top = top << (fraction_bits(wide) - places);
  const std::int64_t one =
      wide == float32 ? std::bit_cast<std::int32_t>(1.0F) : std::bit_cast<std::int64_t>(1.0);
  return astype(subtract(bitcast(top | one, wide), 1), dtype);
}

/// With variance 1/2, of float32 or float64. The shift keeps -1 out.
Tensor half_normal(const Tensor& word, DType dtype) {
  const DefaultFloatMode mode;
  return erfinv((2 * fraction(word, dtype)) + (std::ldexp(0.5, -fraction_bits(dtype)) - 1));
}

/// The upper word of the unsigned product with a factor below 2^32.
Tensor scaled_by_half_word(const Tensor& word, const Operand& factor) {
  return upper(multiply(upper(word), factor) + upper(multiply(word & low_half, factor)));
}

/// The same for any factor (Hacker's Delight, section 8-2).
Tensor scaled(const Tensor& word, const Tensor& factor) {
  const Tensor middle =
      (upper(word) * (factor & low_half)) + upper((word & low_half) * (factor & low_half));
  return (upper(word) * upper(factor)) + upper(middle) +
         upper(((word & low_half) * upper(factor)) + (middle & low_half));
}

void check_broadcasts(std::string_view op, const Operand& parameter, const Tensor& sample) {
  check_broadcasts_to(op, shape_of_operand(parameter), sample.shape());
}

void check_bounds(const Operand& low, const Operand& high, DType dtype) {
  constexpr std::string_view op = "random.integers";
  if (!low.is_tensor()) check_fits(op, low.scalar(), dtype);
  if (high.is_tensor()) return;
  const Scalar& end = high.scalar();
  if (!low.is_tensor()) {
    const Scalar& start = low.scalar();
    if (std::pair(start.exceeds_int64(), start.integer()) >=
        std::pair(end.exceeds_int64(), end.integer())) {
      fail<ArgumentError>("{}: there is no integer from {} up to {}", op, start, end);
    }
  }
  const auto last = static_cast<std::uint64_t>(end.integer()) - 1;
  const bool is_positive = end.exceeds_int64() || end.integer() > 0;
  if (is_positive ? last > iinfo(dtype).max : end.integer() <= iinfo(dtype).min) {
    fail<DTypeError>("{}: the integers just below {} do not fit {}", op, end, dtype);
  }
}

bool is_number(const Operand& operand, double value) {
  return !operand.is_tensor() && operand.scalar().real() == value;
}

}  // namespace

Tensor key(const Operand& seed, std::optional<Device> device) {
  const Tensor made = astype(as_word("random.key", seed), uint64);
  return device ? on_device(made, *device) : made;
}

Tensor split(const Tensor& key, Dim count) {
  return from_words("random.split", key, {count}, uint64,
                    [](const Tensor& word) { return astype(word, uint64); });
}

Tensor fold_in(const Tensor& key, const Operand& data) {
  constexpr std::string_view op = "random.fold_in";
  check_key(op, key);
  broadcast_shape(op, key.shape(), shape_of_operand(data));
  return astype(threefry(astype(key, int64), as_word(op, data)), uint64);
}

Tensor bits(const Tensor& key, const Shape& shape, DType dtype) {
  check_dtype("random.bits", Accepts::Integer, dtype);
  return from_words("random.bits", key, shape, dtype,
                    [&](const Tensor& word) { return narrowed(word, dtype); });
}

Tensor uniform(const Tensor& key, const Shape& shape, const UniformOptions& options) {
  constexpr std::string_view op = "random.uniform";
  const DType dtype = options.dtype;
  check_dtype(op, Accepts::Float, dtype);
  const Converted low(op, options.low, dtype);
  const Converted high(op, options.high, dtype);
  Tensor sample =
      from_words(op, key, shape, dtype, [&](const Tensor& word) { return fraction(word, dtype); });
  if (is_number(options.low, 0) && is_number(options.high, 1)) return sample;
  check_broadcasts(op, *low, sample);
  check_broadcasts(op, *high, sample);
  const auto is_moderate = [&](const Operand& bound) {
    return !bound.is_tensor() && std::abs(bound.scalar().real()) < finfo(dtype).max / 4;
  };
  if (is_moderate(options.low) && is_moderate(options.high))
    return (sample * (*high - *low)) + *low;
  // The distance between finite bounds may overflow, but not that between their halves.
  const Tensor share = astype(where(isinf(*high - *low), 0.5, 1.0), dtype);
  return ((sample * ((*high * share) - (*low * share))) + (*low * share)) / share;
}

Tensor normal(const Tensor& key, const Shape& shape, DType dtype) {
  constexpr std::string_view op = "random.normal";
  check_dtype(op, Accepts::Inexact, dtype);
  const DType part = widened_float(real_dtype(dtype));
  return draw(op, key, shape, dtype, [&](const Tensor& keys, const Tensor& counters) {
    const Tensor first = half_normal(threefry(keys, counters), part);
    // No position has a negative counter, so those are free for a second word.
    if (is_complex(dtype)) return complex(first, half_normal(threefry(keys, ~counters), part));
    return astype(first * std::numbers::sqrt2, dtype);
  });
}

Tensor integers(const Tensor& key, const Shape& shape, const Operand& low, const Operand& high,
                DType dtype) {
  constexpr std::string_view op = "random.integers";
  check_dtype(op, Accepts::Integer, dtype);
  const Tensor start = as_word(op, low);
  const Tensor end = as_word(op, high);
  check_bounds(low, high, dtype);
  if (!low.is_tensor() && !high.is_tensor()) {
    const std::uint64_t count = static_cast<std::uint64_t>(high.scalar().integer()) -
                                static_cast<std::uint64_t>(low.scalar().integer());
    if (count <= low_half) {
      return from_words(op, key, shape, dtype, [&](const Tensor& word) {
        return astype(scaled_by_half_word(word, count) + low.scalar().integer(), dtype);
      });
    }
  }
  const Tensor word = from_words(op, key, shape, int64, [](const Tensor& given) { return given; });
  check_broadcasts(op, start, word);
  check_broadcasts(op, end, word);
  const Tensor count = where(less(low, high), end - start, 0);
  // A long range needs a second word below the first, which can only add a carry.
  const Tensor second = draw(op, key, shape, int64, [](const Tensor& keys, const Tensor& counters) {
    return threefry(keys, ~counters);
  });
  const Tensor below = word * count;
  const Tensor carries = astype(below + scaled(second, count), uint64) < astype(below, uint64);
  return astype(start + scaled(word, count) + (carries & (upper(count) != 0)), dtype);
}

Tensor bernoulli(const Tensor& key, const Operand& p, const std::optional<Shape>& shape) {
  constexpr std::string_view op = "random.bernoulli";
  check_dtype(op, Accepts::Ordered, dtype_of_operand(p));
  const Shape& wanted = shape ? *shape : shape_of_operand(p);
  if (!p.is_tensor()) {
    if (const double chance = p.scalar().real(); !(chance >= 0 && chance <= 1)) {
      fail<ArgumentError>("{}: the probability must be from 0 to 1, not {}", op, p.scalar());
    }
    return from_words(op, key, wanted, bool_,
                      [&](const Tensor& word) { return less(fraction(word, float64), p); });
  }
  const Tensor sample = from_words(op, key, wanted, float64,
                                   [](const Tensor& word) { return fraction(word, float64); });
  check_broadcasts(op, p, sample);
  return less(sample, p);
}

Tensor permutation(const Tensor& key, Dim count) {
  // Threefry is a bijection, so there are no ties.
  return argsort(from_words("random.permutation", key, {count}, int64,
                            [](const Tensor& word) { return word; }));
}

Tensor permutation(const Tensor& key, const Tensor& x, int axis) {
  constexpr std::string_view op = "random.permutation";
  if (key.ndim() != 0) {
    fail<ShapeError>("{}: takes one key to shuffle a tensor, not shape {}; use vmap", op,
                     key.shape());
  }
  const int along = resolve_axis(op, axis, x.ndim());
  return take(x, permutation(key, x.shape()[along]), along);
}

}  // namespace tenfold::random
