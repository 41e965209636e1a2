#include "einsum/tests/reference.h"

#include <gtest/gtest.h>

#include <complex>
#include <map>
#include <utility>

#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold::einsum_testing {
namespace {

using LabelValues = std::map<char, std::int64_t>;

std::int64_t flat_index(const std::string& term, const Shape& shape, const LabelValues& values) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    const std::int64_t extent = shape[axis].value();
    index = index * extent + (extent == 1 ? 0 : values.at(term[axis]));
  }
  return index;
}

}  // namespace

std::string Problem::equation() const {
  std::string text = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) text += "," + terms[i];
  return text + "->" + output;
}

Problem make_problem(const std::string& equation, std::vector<Shape> shapes) {
  const std::size_t arrow = equation.find("->");
  Problem problem = {{""}, equation.substr(arrow + 2), std::move(shapes)};
  for (const char character : equation.substr(0, arrow)) {
    if (character == ',') {
      problem.terms.emplace_back();
    } else {
      problem.terms.back() += character;
    }
  }
  return problem;
}

Problem random_problem(std::mt19937& random, int operands, int labels) {
  std::vector<int> extents(labels);
  for (int& extent : extents) extent = random() % 8 == 0 ? 1 : 2 + static_cast<int>(random() % 2);
  Problem problem;
  std::string used;
  for (int operand = 0; operand < operands; ++operand) {
    std::string& term = problem.terms.emplace_back();
    Shape& shape = problem.shapes.emplace_back();
    const auto broadcast = random() % (3 * labels);
    for (auto rank = random() % 6; rank > 0; --rank) {
      const auto label = random() % labels;
      term += static_cast<char>('a' + label);
      shape.push_back(label == broadcast ? 1 : extents[label]);
    }
    used += term;
  }
  for (auto rank = used.empty() ? 0 : random() % 5; rank > 0; --rank) {
    problem.output += used[random() % used.size()];
  }
  return problem;
}

std::vector<Tensor> random_operands(std::mt19937& random, const std::vector<Shape>& shapes) {
  std::vector<Tensor> operands;
  for (const Shape& shape : shapes) {
    std::vector<std::int64_t> values(element_count(shape).value());
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>(1 + random() % 3) * (random() % 3 == 0 ? -1 : 1);
    }
    operands.push_back(
        tensor(values, shape, random() % 4 == 0 ? Order::ColumnMajor : Order::RowMajor));
  }
  return operands;
}

Tensor naive_einsum(const Problem& problem, const std::vector<Tensor>& operands) {
  LabelValues extents;
  std::vector<std::vector<std::int64_t>> elements;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    elements.push_back(operands[i].to_vector<std::int64_t>());
    for (std::size_t axis = 0; axis < problem.terms[i].size(); ++axis) {
      std::int64_t& extent = extents.try_emplace(problem.terms[i][axis], 1).first->second;
      if (extent == 1) extent = problem.shapes[i][axis].value();
    }
  }
  Shape shape;
  for (const char label : problem.output) shape.push_back(extents.at(label));
  std::int64_t combinations = 1;
  for (const auto& [label, extent] : extents) combinations *= extent;

  std::vector<std::int64_t> result(element_count(shape).value());
  LabelValues values;
  for (std::int64_t combination = 0; combination < combinations; ++combination) {
    std::int64_t rest = combination;
    for (const auto& [label, extent] : extents) {
      values[label] = rest % extent;
      rest /= extent;
    }
    std::int64_t product = 1;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      product *= elements[i][flat_index(problem.terms[i], problem.shapes[i], values)];
    }
    result[flat_index(problem.output, shape, values)] += product;
  }
  return tensor(result, shape);
}

void expect_same(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.dtype(), expected.dtype());
  ASSERT_EQ(to_string(actual.shape()), to_string(expected.shape()));
  EXPECT_EQ(astype(actual, complex128).to_vector<std::complex<double>>(),
            astype(expected, complex128).to_vector<std::complex<double>>());
}

}  // namespace tenfold::einsum_testing
