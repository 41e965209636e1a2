#pragma once

#include <tenfold/einsum.h>

#include <map>
#include <string>
#include <vector>

/// A tensor network without its values, as the Einsum Benchmark's JSON files describe one.
struct Instance {
  /// Labels, commas and an arrow, and nothing else.
  std::string equation;
  std::vector<tenfold::Shape> shapes;
  tenfold::DType dtype = tenfold::float64;
  /// The published orders, by name.
  std::map<std::string, tenfold::EinsumPath> paths;
};

/// Throws tenfold::FileError if the file is missing or malformed.
Instance read_instance(const std::string& file);

/// The same values every time. They are positive, so nothing cancels, and scaled so that the
/// result's elements are near 1. The shapes must fit the equation.
std::vector<tenfold::Tensor> make_operands(const Instance& instance);
