#include <gtest/gtest.h>

#include "einsum/tests/reference.h"
#include "tenfold/creation.h"
#include "tenfold/einsum.h"

namespace tenfold::einsum_testing {
namespace {

template <class Kind>
void expect_error(const EinsumEquation& equation, const std::vector<Shape>& shapes,
                  const std::string& part_of_message, const EinsumOptions& options = {}) {
  std::vector<Tensor> operands;
  operands.reserve(shapes.size());
  for (const Shape& shape : shapes) operands.push_back(ones(shape));
  try {
    einsum(equation, operands, options);
    ADD_FAILURE() << "no error with: " << part_of_message;
  } catch (const Kind& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part_of_message, error.what());
  }
  EXPECT_EQ(einsum("i,i", ones({3}), ones({3})).item<double>(), 3);
}

TEST(EinsumErrors, MismatchedExtentsNameTheLabelAndBothOperands) {
  expect_error<ShapeError>("ij,jk->ik", {{2, 3}, {4, 5}},
                           "einsum \"ij,jk->ik\": label 'j' has extent 3 in operand 0 (shape "
                           "[2, 3]) but 4 in operand 1 (shape [4, 5])");
  expect_error<ShapeError>("β,β,β", {{1}, {2}, {3}}, "'β' has extent 2 in operand 1");
  expect_error<ShapeError>("...,...", {{5, 2}, {3}}, "axis 1 of '...' has extent 2");
  expect_error<ShapeError>(EinsumEquation::from_labels({{70}, {70}}), {{0}, {3}}, "label '70'");
}

TEST(EinsumErrors, DiagonalsNeverBroadcast) {
  expect_error<ShapeError>("ii", {{2, 3}}, "extents 2 and 3");
  expect_error<ShapeError>("ii", {{1, 3}}, "extents 1 and 3");
}

TEST(EinsumErrors, StrictOptionCatchesABondOfExtentOne) {
  expect_error<ShapeError>("ij,jk", {{2, 1}, {3, 4}}, "strict", {.strict = true});
  expect_error<ShapeError>("...,...", {{3}, {1}}, "strict", {.strict = true});
}

TEST(EinsumErrors, LabelsMustFitTheOperands) {
  expect_error<ArgumentError>("", {}, "at least one operand");
  expect_error<ArgumentError>("i,j", {{2}}, "labels for 2 operand(s), but was given 1");
  expect_error<ShapeError>("ij", {{2}}, "has rank 1 but 2 label(s)");
  expect_error<ShapeError>("i...j", {{2}}, "has rank 1 but 2 label(s)");
  expect_error<ShapeError>("i...->i", {{2, 3}}, "add '...'");
  expect_error<ArgumentError>("i->k", {{2}}, "label 'k' of the result is in no operand");
  expect_error<ShapeError>("i->" + std::string(65, 'i'), {{1}}, "65 axes");
  EXPECT_THROW(einsum("i", Tensor()), ArgumentError);
  EXPECT_THROW(einsum_path("i", {{-1}}), ShapeError);
}

TEST(EinsumErrors, BadSyntaxIsLocated) {
  expect_error<ArgumentError>("i..j", {{2}}, "'.' at position 1; an ellipsis is three dots");
  expect_error<ArgumentError>("...i...", {{2}}, "one '...'");
  expect_error<ArgumentError>("i->......", {{2}}, "one '...'");
  expect_error<ArgumentError>("i-i", {{2}}, "the arrow is written '->'");
  expect_error<ArgumentError>("i->i->i", {{2}}, "'-' at position 4");
  expect_error<ArgumentError>("i->i,i", {{2}}, "',' at position 4");
  expect_error<ArgumentError>("(i,i->", {{2}, {2}}, "never closed");
  expect_error<ArgumentError>("i,i)", {{2}, {2}}, "no '(' is open");
  expect_error<ArgumentError>("i(j,k)", {{2, 2}, {2}}, "whole operands");
  expect_error<ArgumentError>("(i)j", {{2, 2}}, "whole operands");
  expect_error<ArgumentError>(std::string("i\0", 2), {{2}}, "control character 0x00 at byte 1");
}

TEST(EinsumErrors, InvalidUtf8IsRefused) {
  // Truncated, a lone continuation, overlong, a surrogate, and beyond U+10FFFF.
  for (const char* bad : {"\xce", "\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    expect_error<ArgumentError>(std::string("i") + bad, {{2, 2}}, "not valid UTF-8 at byte 1");
  }
}

TEST(EinsumErrors, APathMustContractEverythingIntoOne) {
  const auto expect_refused = [](const EinsumPath& path, const std::string& message) {
    expect_error<ArgumentError>("i,i,i", {{2}, {2}, {2}}, message, {.optimize = path});
  };
  expect_refused({{0, 1}, {0, 2}}, "step 1 of the path is [0, 2]");
  expect_refused({{0, 0}, {0, 1}}, "distinct positions from 0 to 2");
  expect_refused({{-1, 0}, {0, 1}}, "step 0 of the path is [-1, 0]");
  expect_refused({{}, {0, 1, 2}}, "step 0 of the path is []");
  expect_refused({{0, 1}}, "leaves 2 of the 3 operands");
  expect_error<ArgumentError>("i", {{2}}, "no label 'j' to slice",
                              {.optimize = EinsumPlan{.path = {{0}}, .sliced = {"j"}}});
}

TEST(EinsumErrors, AnIntermediateOfTooManyAxesIsRefusedBeforeAnyWork) {
  std::vector<EinsumEquation::Labels> inputs;
  inputs.reserve(130);
  for (int i = 0; i < 130; ++i) inputs.push_back({i % 65});
  expect_error<ShapeError>(EinsumEquation::from_labels(inputs), std::vector<Shape>(130, {2}),
                           "intermediate with 65 axes", {.optimize = EinsumOrder::LeftToRight});
}

}  // namespace
}  // namespace tenfold::einsum_testing
