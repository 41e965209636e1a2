#include "runtime/src/primitives/interpreter.h"

#include <bit>
#include <utility>

#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/composite.h"

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

const Dim n = symbol("n");
const Dim m = symbol("m");

/// Computes types alone, and collects constraints.
class SymbolicShapes : public testing::Test, public Interpreter {
 protected:
  Tensor apply(Op /*op*/, const Attributes& /*attributes*/, const Refs<Tensor>& /*operands*/,
               TensorType result) override {
    return make_traced(std::move(result), {1, 0});
  }
  void assume(Constraint constraint) override { constraints.push_back(std::move(constraint)); }

  std::vector<Constraint> constraints;

 private:
  InterpreterScope scope_{this};
};

TEST_F(SymbolicShapes, FlowThroughOpsWithNoConstraint) {
  const Tensor x = ones({n, 4 * m});
  EXPECT_EQ((x + ones({n, 1})).shape(), x.shape());
  EXPECT_EQ(reshape(x, {n, 2, 2 * m}).shape(), (Shape{n, 2, 2 * m}));
  EXPECT_EQ(matmul(x, matrix_transpose(x)).shape(), (Shape{n, n}));
  EXPECT_EQ(concat({x, x}).shape(), (Shape{2 * n, 4 * m}));
  EXPECT_EQ(pad(x, {{1, 2}}).shape(), (Shape{n + 3, (4 * m) + 3}));
  EXPECT_EQ(mean(flip(x), 0, {.keepdims = true}).shape(), (Shape{1, 4 * m}));
  EXPECT_EQ((x[Slice{1}] - x[Slice{{}, -1}]).ndim(), 2);
  EXPECT_EQ(tril(x).shape(), x.shape());
  EXPECT_EQ(x.at(Slice{1}).set(0).shape(), x.shape());
  EXPECT_TRUE(constraints.empty());
}

TEST_F(SymbolicShapes, AnExtentIsInferredOnlyBesideOthersThatAreNotZero) {
  EXPECT_EQ(reshape(ones({n, 4 * m}), {n, 2, -1}).shape(), (Shape{n, 2, 2 * m}));
  ASSERT_EQ(constraints.size(), 1);
  const Constraint& only = constraints[0];
  EXPECT_EQ(is_less_equal(substitute(only.left, {{"n", 0}}), substitute(only.right, {{"n", 0}})),
            Truth::No);
  EXPECT_EQ(is_less_equal(substitute(only.left, {{"n", 1}}), substitute(only.right, {{"n", 1}})),
            Truth::Yes);
}

TEST_F(SymbolicShapes, SlicesHaveTheRightCountAtEverySize) {
  for (const Slice& range : {Slice{1, -1}, Slice{.step = 2}, Slice{-3, {}, -2}, Slice{4, 0, -3}}) {
    const Dim count = ones({n})[range].shape()[0];
    for (int size = 0; size < 9; ++size) {
      const std::map<std::string, Dim, std::less<>> values = {{"n", size}};
      EXPECT_EQ(substitute(count, values), ones({size})[range].shape()[0]);
      for (const Constraint& needed : constraints) {
        EXPECT_LE(substitute(needed.left, values).value(),
                  substitute(needed.right, values).value());
      }
    }
  }
}

TEST_F(SymbolicShapes, WhatIsUnknownBecomesAConstraint) {
  EXPECT_EQ((ones({n}) + ones({m})).shape(), Shape{n});
  EXPECT_EQ((ones({n}) * ones({3})).shape(), Shape{3});
  EXPECT_EQ(max(ones({n})).ndim(), 0);
  EXPECT_EQ(ones({m})[-2].ndim(), 0);
  using enum Constraint::Relation;
  ASSERT_GE(constraints.size(), 4U);
  EXPECT_EQ(constraints[0], (Constraint{Equal, n, m, "add"}));
  EXPECT_EQ(constraints[1], (Constraint{Equal, n, 3, "multiply"}));
  EXPECT_EQ(constraints[2], (Constraint{LessEqual, 1, n, "max"}));
  EXPECT_EQ(constraints[3], (Constraint{LessEqual, 2, m, "index"}));
  EXPECT_THROW(ones({n}) + ones({n + 1}), ShapeError);
}

TEST_F(SymbolicShapes, ATracedTensorShowsItsTypeButHasNoValue) {
  const Tensor x = ones({n, 2});
  EXPECT_EQ(to_string(x), "tensor(traced, shape=[n, 2], dtype=float64)");
  EXPECT_EQ(x.at(x > 0).add(1).shape(), x.shape());
  EXPECT_THROW(x[x > 0], IndexError);
  const InterpreterScope eager(nullptr);
  EXPECT_REFUSED(ArgumentError, "is traced", x.item());
  EXPECT_REFUSED(ArgumentError, "escaped", x + 1);
}

/// Runs each composite by its decomposition, as compiled code does.
class Decomposer : public Interpreter {
  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    if (op != Op::Composite) return evaluate(op, attributes, operands, std::move(result));
    const auto& composite = std::get<CompositeAttributes>(attributes);
    return composite.definition->decompose(composite, operands);
  }
  void assume(Constraint constraint) override { ADD_FAILURE() << constraint.op; }
};

TEST(Decomposition, OfArgmaxFindsTheFirstExtremeOrNan) {
  Decomposer decomposer;
  const InterpreterScope scope(&decomposer);
  const Tensor x = tensor({1.0, 7.0, 7.0, inf, nan, nan, -inf, -inf, -inf}, {3, 3});
  EXPECT_TRUE(holds(argmax(x, 1), int64, {1, 1, 0}));
  EXPECT_TRUE(holds(argmin(x, 0), int64, {2, 1, 1}));
  EXPECT_TRUE(holds(argmax(tensor({false, true, true})), int64, {}, {1}));
}

/// Hides a mask's value from the ops, as a trace does, but still computes with it.
class HiddenMask : public Interpreter {
 public:
  explicit HiddenMask(Tensor mask) : mask_(std::move(mask)) {}
  Tensor stand_in() const { return make_traced(type_of(mask_), {1, 0}); }

 private:
  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    Refs<Tensor> revealed;
    for (const Tensor& x : operands) revealed.push_back(x.is_traced() ? mask_ : x);
    return evaluate(op, attributes, revealed, std::move(result));
  }
  void assume(Constraint constraint) override { ADD_FAILURE() << constraint.op; }

  Tensor mask_;
};

TEST(TracedMask, TakesValuesThatAreTheSameForEachSelectedPosition) {
  HiddenMask hidden(tensor({false, true}));
  const InterpreterScope scope(&hidden);
  const Tensor mask = hidden.stand_in();
  const Tensor x = zeros({2, 2, 2}, int64);
  EXPECT_TRUE(holds(x.at({1, Slice{.step = -1}, mask}).set(tensor({5, 6})), int64, {2, 2, 2},
                    {0, 0, 0, 0, 0, 6, 0, 5}));
  EXPECT_TRUE(holds(x.at({Slice{}, mask}).add(counting({2, 1, 2}) + 1), int64, {2, 2, 2},
                    {0, 0, 1, 2, 0, 0, 3, 4}));
  EXPECT_REFUSED(ShapeError, "traced mask", x.at({0, 0, mask}).set(tensor({5, 6})));
  EXPECT_REFUSED(IndexError, "the mask is traced", x[mask]);
}

TEST(Bind, RefusesMalformedPrimitives) {
  const Tensor x = ones({3});
  EXPECT_REFUSED(ArgumentError, "cannot take 1 operands", bind(Op::Add, {}, {x}));
  EXPECT_REFUSED(ArgumentError, "another op", bind(Op::Sum, {}, {x}));
  EXPECT_REFUSED(DTypeError, "share a dtype", bind(Op::Add, {}, {x, ones({3}, float32)}));
  EXPECT_REFUSED(ShapeError, "leave axis 0", bind(Op::Slice, SliceAttributes{{1}, {2}, {2}}, {x}));
  EXPECT_REFUSED(ShapeError, "name each axis", bind(Op::Diagonal, AxesAttributes{{1}}, {x}));
}

TEST(Attributes, TextTellsApartAllThatDiffers) {
  const auto text = [](const Scalar& value) {
    return to_string(Attributes(FullAttributes{{}, value}));
  };
  EXPECT_NE(text(0.0), text(-0.0));
  EXPECT_NE(text(1), text(1.0));
  EXPECT_NE(text(nan), text(std::bit_cast<double>(std::bit_cast<std::uint64_t>(nan) + 1)));
}

}  // namespace
}  // namespace tenfold::op_tests
