#include "extensions/sparse/three_factors.h"

#include "extensions/errors.h"
#include "extensions/sparse/pattern.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::sparse {
namespace {

using extensions::fail;

std::vector<Tensor> transpose(const TransposeContext& context) {
  const int result = result_factor(context);
  const int position = context.is_wanted(0) ? 0 : 1;
  const int wanted = position + int{position >= result};
  std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
  operands[operand_of(result, wanted)] = context.cotangent(0);
  operands[operand_of(3 - result - wanted, wanted)] = conj(context.operand(1 - position));
  std::vector<Tensor> cotangents(operands.size());
  cotangents[position] = context.op()(operands, context.attributes().with("result", wanted))[0];
  return cotangents;
}

std::vector<Tensor> batch(const BatchContext& context) {
  for (int position = 2; position < context.operand_count(); ++position) {
    if (context.is_batched(position)) return refuse_batch_of_patterns(context);
  }
  std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
  const std::vector<Tensor> batched = context.batched_operands();
  for (const int position : {0, 1}) {
    Shape shape = context.operand_spec(position).shape;
    shape[0] = context.batch_size() * shape[0];
    operands[position] = reshape(batched[position], shape);
  }
  Shape shape = context.result_spec(0).shape;
  shape.insert(shape.begin(), context.batch_size());
  return {reshape(context.op()(operands, context.attributes())[0], shape)};
}

}  // namespace

int result_factor(const ExtensionContext& context) {
  const int result = context.attribute<int>("result");
  if (result < 0 || result > 2)
    fail<ArgumentError>("{}: there is no factor {}", context.op().name(), result);
  return result;
}

TensorSpec result_among(const ShapeContext& context, const std::array<Shape, 3>& shapes) {
  const int result = result_factor(context);
  const TensorSpec first = context.operand_spec(0);
  for (int factor = 0; factor < 3; ++factor) {
    if (factor == result) continue;
    const auto [dtype, shape] = context.operand_spec(operand_of(factor, result));
    if (dtype != first.dtype || (real_dtype(dtype) != float32 && real_dtype(dtype) != float64) ||
        shape.size() != 1 + shapes[factor].size()) {
      fail<ArgumentError>("{}: an operand is {}{}", context.op().name(), name(dtype),
                          to_string(shape));
    }
    context.require_equal(shape[0], first.shape[0], "the sizes of the batches");
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
      context.require_equal(shape[axis], shapes[factor][axis - 1],
                            "an extent and what the sparse matrix asks for");
    }
  }
  Shape shape = shapes[result];
  shape.insert(shape.begin(), first.shape[0]);
  return {first.dtype, shape};
}

Extension with_rules(ExtensionDefinition definition) {
  definition.linear = {{0}, {1}};
  definition.transpose = transpose;
  definition.batch = batch;
  return Extension(std::move(definition));
}

}  // namespace tenfold::sparse
