#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_type.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// How the symbols of a function follow from its arguments' shapes, and what must hold of them.
/// Every ShapeError starts with `caller`. Any number of threads may use one.
class SizeBinding {
 public:
  /// A symbol is read from an extent that is linear in it once other symbols are known, such as n,
  /// 2*n + 1 or m + n. Throws ShapeError if a symbol of the inputs has no such extent.
  SizeBinding(std::vector<TensorType> inputs, std::vector<Constraint> constraints,
              std::string caller);

  /// In the order in which they first appear in the inputs.
  const std::vector<Dim>& symbols() const { return symbols_; }

  /// The sizes at which the inputs have these static shapes, one for each. Throws ShapeError if
  /// there are none, or a constraint fails.
  SizeValues bind(std::span<const Shape> shapes) const;
  SizeValues bind(std::span<const Tensor> arguments) const;

  /// Whether `bind` would succeed.
  bool accepts(std::span<const Tensor> arguments) const;

  /// Throws ShapeError if a constraint fails, or an input would have a negative extent.
  void check(const SizeValues& sizes) const;

 private:
  /// The extent of `axis` of `input` is `scale * symbol + rest`.
  struct Equation {
    Dim symbol;
    std::size_t input;
    std::size_t axis;
    std::int64_t scale;
    Dim rest;
  };

  /// Adds an equation for each extent that has one symbol left, or only for the bare symbols.
  bool add_equations(bool only_bare);
  const Equation* equation_for(Dim symbol) const;

  /// These give what is wrong, if anything is.
  std::optional<std::string> solve(std::span<const Shape> shapes, SizeValues& sizes) const;
  std::optional<std::string> broken_constraint(const SizeValues& sizes) const;

  /// As in ", where n = 3 (axis 0 of input 1)", for each symbol of these that has a value.
  std::string describe_symbols(std::initializer_list<Dim> expressions,
                               const SizeValues& sizes) const;

  std::vector<TensorType> inputs_;
  std::vector<Constraint> constraints_;
  std::string caller_;
  std::vector<Dim> symbols_;
  /// In the order in which they can be solved.
  std::vector<Equation> equations_;
};

}  // namespace tenfold
