#include <optional>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "tenfold/random.h"

namespace tenfold::python {
namespace {

using MaybeDType = std::optional<DType>;

Tensor key(const HeldOperand& seed, std::optional<Device> device) {
  return unlocked(random::key)(seed.operand(), device);
}

Tensor fold_in(const Tensor& key, const HeldOperand& data) {
  return unlocked_if_large(random::fold_in)(key, data.operand());
}

Tensor bits(const Tensor& key, const Shape& shape, MaybeDType dtype) {
  return random::bits(key, shape, dtype.value_or(uint64));
}

Tensor uniform(const Tensor& key, const Shape& shape, MaybeDType dtype, const HeldOperand& low,
               const HeldOperand& high) {
  return random::uniform(key, shape,
                         {dtype.value_or(float64), low.operand(true), high.operand(true)});
}

Tensor normal(const Tensor& key, const Shape& shape, MaybeDType dtype) {
  return random::normal(key, shape, dtype.value_or(float64));
}

Tensor integers(const Tensor& key, const Shape& shape, const HeldOperand& low,
                const HeldOperand& high, MaybeDType dtype) {
  return random::integers(key, shape, low.operand(), high.operand(), dtype.value_or(int64));
}

Tensor bernoulli(const Tensor& key, const HeldOperand& p, const std::optional<Shape>& shape) {
  return random::bernoulli(key, p.operand(true), shape);
}

Tensor permutation(const Tensor& key, nb::handle source, int axis) {
  if (is_integer(source)) {
    const auto count = from_python<Dim>(source);
    const Unlocked others_run;
    return random::permutation(key, count);
  }
  const auto x = from_python<Tensor>(source);
  const Unlocked others_run;
  return random::permutation(key, x, axis);
}

}  // namespace

void bind_random(nb::module_& package) {
  nb::module_ module = package.def_submodule(
      "random",
      "Random numbers that are a pure function of a key. Use a key once: draw from it, or split "
      "it.\n\n"
      "A key is a uint64. A tensor of keys gives a sample for each, and its axes come first.");
  const auto shape = "shape"_a = nb::tuple();
  const auto dtype = "dtype"_a = nb::none();
  module.def("key", key, "seed"_a, nb::kw_only(), "device"_a = nb::none(),
             "The key for an integer. Samples lie on its device.");
  module.def("split", unlocked(random::split), "key"_a, "num"_a = 2, "`num` independent keys.");
  module.def("fold_in", fold_in, "key"_a, "data"_a,
             "The key for an integer, such as the number of a step.");
  module.def("bits", unlocked(bits), "key"_a, shape, dtype,
             "Integers with every value equally likely, by default of uint64.");
  module.def("uniform", unlocked(uniform), "key"_a, shape, dtype, "low"_a = 0, "high"_a = 1,
             "`low + (high - low) * u` for u in [0, 1).");
  module.def("normal", unlocked(normal), "key"_a, shape, dtype,
             "Real or complex normal numbers, with mean 0 and variance 1.");
  module.def("integers", unlocked(integers), "key"_a, "shape"_a, "low"_a, "high"_a, dtype,
             "Integers from `low` up to but not including `high`.");
  module.def("bernoulli", unlocked(bernoulli), "key"_a, "p"_a = 0.5, "shape"_a = nb::none(),
             "True with probability `p`, whose shape is the default.");
  module.def("permutation", permutation, "key"_a, "x"_a, "axis"_a = 0,
             "`x` shuffled along an axis; of an integer, the numbers below it.");
}

}  // namespace tenfold::python
