#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tenfold/einsum.h"

namespace tenfold {

/// The library's access to what an equation was made from: text, or else lists of integers.
struct EquationForms {
  explicit EquationForms(const EinsumEquation& equation)
      : text(equation.text_), inputs(equation.inputs_), output(equation.output_) {}

  const std::optional<std::string>& text;
  const std::vector<EinsumEquation::Labels>& inputs;
  const std::optional<EinsumEquation::Labels>& output;
};

namespace contraction {

/// A pair of parentheses: once `end` operands have been read, it closes round the last `members`
/// items, each an operand or an inner group.
struct Group {
  std::size_t end = 0;
  std::size_t members = 0;
};

/// An equation with its syntax taken away. The labels of text are its code points.
struct Notation {
  std::vector<EinsumEquation::Labels> inputs;
  std::optional<EinsumEquation::Labels> output;
  /// In the order in which they close.
  std::vector<Group> groups;
  bool is_text = false;
  /// How a message about the equation starts, as in `einsum "ij,jk->ik"`.
  std::string title;
};

/// Throws ArgumentError for bad syntax.
Notation read_notation(const EinsumEquation& equation);

/// A label as the user wrote it.
std::string label_text(const Notation& notation, std::int64_t label);

}  // namespace contraction
}  // namespace tenfold
