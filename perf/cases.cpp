#include "perf/cases.h"

#include <cstdint>
#include <random>
#include <utility>

#include "tenfold/tenfold.h"

namespace tenfold::perf {
namespace {

using Cases = std::vector<Case>;

std::string label(const std::string& what, const Input& input) {
  std::string text = what + "/" + std::string(name(input.dtype));
  if (input.shape.size() > 4) return text + "/rank" + std::to_string(input.shape.size());
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    text += (axis == 0 ? "/" : "x") + to_string(input.shape[axis]);
  }
  return text;
}

/// A case named for its first input, with `flops` for each element of that.
void add_case(Cases& cases, const std::string& what, std::vector<Input> inputs, double flops,
              std::function<Tensor(const Tensors&)> function) {
  const auto count = static_cast<double>(element_count(inputs[0].shape).value());
  cases.push_back({label(what, inputs[0]), std::move(inputs), flops * count, std::move(function)});
}

void add_elementwise(Cases& cases) {
  for (const DType dtype : {float32, float64}) {
    for (const int size : {1 << 12, 1 << 18, 1 << 23}) {
      const Input x = {dtype, {size}};
      add_case(cases, "elementwise/add", {x, x}, 1, [](const Tensors& t) { return t[0] + t[1]; });
      add_case(cases, "elementwise/polynomial", {x, x}, 6,
               [](const Tensors& t) { return ((t[0] * 0.5 + t[1]) * t[0] - 2) * t[1] + 1; });
      add_case(cases, "elementwise/elementary", {x, x}, 5,
               [](const Tensors& t) { return tanh(t[0]) * exp(t[1]) + sin(t[0]); });
    }
  }
  const Input z = {complex128, {1 << 18}};
  add_case(cases, "elementwise/phase", {z, z}, 7,
           [](const Tensors& t) { return t[0] * exp(t[1]); });
  add_case(cases, "elementwise/broadcast",
           {{float32, {1024, 1024}}, {float32, {1024, 1}}, {float32, {1024}}}, 2,
           [](const Tensors& t) { return t[0] * t[1] + t[2]; });
}

void add_reductions(Cases& cases) {
  for (const Input& x : {Input{float32, {2048, 2048}}, Input{float64, {1 << 20, 3}},
                         Input{float64, {128, 128, 128}}}) {
    add_case(cases, "reduction/sum_all", {x}, 1, [](const Tensors& t) { return sum(t[0]); });
    for (int axis = 0; axis < std::ssize(x.shape); ++axis) {
      const std::string along = "_axis" + std::to_string(axis);
      add_case(cases, "reduction/sum" + along, {x}, 1,
               [axis](const Tensors& t) { return sum(t[0], axis); });
      add_case(cases, "reduction/max" + along, {x}, 1,
               [axis](const Tensors& t) { return max(t[0], axis); });
    }
  }
}

void add_normalizations(Cases& cases) {
  for (const int width : {64, 1024}) {
    const Input x = {float32, {(1 << 22) / width, width}};
    const Input row = {float32, {width}};
    add_case(cases, "softmax", {x}, 5, [](const Tensors& t) { return softmax(t[0]); });
    add_case(cases, "layer_norm", {x, row, row}, 7,
             [](const Tensors& t) { return layer_norm(t[0], {.weight = t[1], .bias = t[2]}); });
  }
}

void add_transposes(Cases& cases) {
  const auto add_permutation = [&](const Input& x, const AxisList& axes) {
    // A permutation is a view, and flattening it is what moves the elements.
    add_case(cases, "transpose", {x}, 0,
             [axes](const Tensors& t) { return reshape(permute_dims(t[0], axes), {-1}); });
  };
  add_permutation({float32, {2048, 2048}}, {1, 0});
  add_permutation({float64, {1000, 1000}}, {1, 0});
  add_permutation({float64, {32, 32, 32, 32}}, {3, 1, 0, 2});
  add_permutation({complex128, Shape::filled(18, 2)},
                  {7, 3, 12, 0, 16, 9, 5, 1, 14, 11, 6, 17, 2, 10, 15, 4, 13, 8});
}

void add_indexing(Cases& cases) {
  for (const auto& [rows, width] : {std::pair(1 << 14, 128), {1 << 20, 1}}) {
    const Input table = {float32, {rows, width}};
    const Input indexes = {int64, {rows}, rows};
    add_case(cases, "gather", {table, indexes}, 0,
             [](const Tensors& t) { return take(t[0], t[1], 0); });
    add_case(cases, "scatter_add", {table, indexes, table}, 1,
             [](const Tensors& t) { return t[0].at(t[1]).add(t[2]); });
  }
}

void add_small_ops(Cases& cases) {
  const Input x = {float64, {4, 4}};
  add_case(cases, "latency/add", {x, x}, 1, [](const Tensors& t) { return t[0] + t[1]; });
  add_case(cases, "latency/scale", {x}, 1, [](const Tensors& t) { return t[0] * 2; });
  add_case(cases, "latency/sum", {x}, 1, [](const Tensors& t) { return sum(t[0]); });
  add_case(cases, "latency/matmul", {x, x}, 8, [](const Tensors& t) { return matmul(t[0], t[1]); });
  add_case(cases, "latency/einsum", {x, x}, 8,
           [](const Tensors& t) { return einsum("ij,kj->ik", t[0], t[1]); });
}

void add_contractions(Cases& cases) {
  const auto add_matmul = [&](DType dtype, const Shape& a, const Shape& b) {
    const auto n = static_cast<double>(b.back().value());
    add_case(cases, "matmul_n" + to_string(b.back()), {{dtype, a}, {dtype, b}},
             (is_complex(dtype) ? 8 : 2) * n, [](const Tensors& t) { return matmul(t[0], t[1]); });
  };
  for (const DType dtype : {float32, float64, complex128}) {
    for (const int side : {64, 256, 1024}) add_matmul(dtype, {side, side}, {side, side});
  }
  add_matmul(float64, {65536, 4}, {4, 4});
  add_matmul(float64, {8, 16384}, {16384, 8});
  add_matmul(float64, {2048, 2048}, {2048, 1});
  add_matmul(float64, {16384, 4, 4}, {16384, 4, 4});

  const auto add_einsum = [&](const std::string& equation, std::vector<Input> inputs,
                              double flops) {
    add_case(cases, "einsum/" + equation, std::move(inputs), flops,
             [equation](const Tensors& t) { return contiguous(einsum(equation, t)); });
  };
  const Input four = {float64, {24, 24, 24, 24}};
  const Input square = {float64, {256, 256}};
  const Input heads = {float32, {8, 256, 8, 64}};
  add_einsum("aibj,cjdi->abcd", {four, four}, 2 * 24 * 24);
  add_einsum("ab,bc,cd->ad", {square, square, square}, 4 * 256);
  add_einsum("bqhd,bkhd->bhqk", {heads, heads}, 2 * 256);
}

}  // namespace

std::vector<Case> all_cases() {
  Cases cases;
  for (const auto add_group : {add_elementwise, add_reductions, add_normalizations, add_transposes,
                               add_indexing, add_small_ops, add_contractions}) {
    add_group(cases);
  }
  return cases;
}

Tensor make_input(const Input& input, int position) {
  std::mt19937_64 engine(position);
  const auto draw = [&](double low, double high) {
    std::vector<double> values(static_cast<std::size_t>(element_count(input.shape).value()));
    std::uniform_real_distribution<double> distribution(low, high);
    for (double& value : values) value = distribution(engine);
    return tensor(values, input.shape);
  };
  if (input.index_bound > 0)
    return astype(draw(0, static_cast<double>(input.index_bound)), input.dtype);
  const Tensor real_part = draw(-1, 1);
  return astype(is_complex(input.dtype) ? complex(real_part, draw(-1, 1)) : real_part, input.dtype);
}

}  // namespace tenfold::perf
