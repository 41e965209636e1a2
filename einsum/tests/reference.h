#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tenfold/einsum.h"

namespace tenfold::einsum_testing {

/// An explicit equation of ASCII labels with no ellipsis, and its operands' shapes.
struct Problem {
  std::vector<std::string> terms;
  std::string output;
  std::vector<Shape> shapes;

  std::string equation() const;
};

Problem make_problem(const std::string& equation, std::vector<Shape> shapes);

/// Has hyper-edges, diagonals, scalars and broadcast axes.
Problem random_problem(std::mt19937& random, int operands, int labels);

/// Small int64 values, whose contractions are exact in every dtype.
std::vector<Tensor> random_operands(std::mt19937& random, const std::vector<Shape>& shapes);

/// The definition of einsum on int64 operands: one loop over every value of every label.
Tensor naive_einsum(const Problem& problem, const std::vector<Tensor>& operands);

/// Compares dtype, shape and every element.
void expect_same(const Tensor& actual, const Tensor& expected);

}  // namespace tenfold::einsum_testing
