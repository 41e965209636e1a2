#include "runtime/src/executable/size_binding.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

std::vector<Shape> shapes_of(std::span<const Tensor> arguments) {
  std::vector<Shape> shapes;
  shapes.reserve(arguments.size());
  for (const Tensor& argument : arguments) shapes.push_back(type_of(argument).shape);
  return shapes;
}

}  // namespace

SizeBinding::SizeBinding(std::vector<TensorType> inputs, std::vector<Constraint> constraints,
                         std::string caller)
    : inputs_(std::move(inputs)), constraints_(std::move(constraints)), caller_(std::move(caller)) {
  for (const TensorType& input : inputs_) {
    for (const Dim extent : input.shape) collect_symbols(extent, symbols_);
  }
  // A constraint on a size that is read from data is left to the phase that follows the read.
  std::erase_if(constraints_, [&](const Constraint& constraint) {
    std::vector<Dim> used;
    collect_symbols(constraint.left, used);
    collect_symbols(constraint.right, used);
    return std::ranges::any_of(used,
                               [&](Dim any) { return std::ranges::count(symbols_, any) == 0; });
  });
  // A bare symbol comes first, since that is where a reader of a message expects it to come from.
  add_equations(true);
  while (equations_.size() < symbols_.size() && add_equations(false)) {
  }
  for (const Dim unknown : symbols_) {
    if (equation_for(unknown) != nullptr) continue;
    fail<ShapeError>(
        "{0}: the inputs' shapes do not determine the symbol {1}; give some input an extent such "
        "as {1} or 2*{1} + 1",
        caller_, unknown);
  }
}

bool SizeBinding::add_equations(bool only_bare) {
  const std::size_t before = equations_.size();
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    for (std::size_t axis = 0; axis < inputs_[input].shape.size(); ++axis) {
      const Dim extent = inputs_[input].shape[axis];
      std::vector<Dim> unknown;
      collect_symbols(extent, unknown);
      std::erase_if(unknown, [&](Dim any) { return equation_for(any) != nullptr; });
      if (unknown.size() != 1 || (only_bare && extent != unknown[0])) continue;
      const std::string name = to_string(unknown[0]);
      const Dim rest = substitute(extent, {{name, 0}});
      const Dim scale = substitute(extent, {{name, 1}}) - rest;
      if (scale.is_static() && scale != 0 && extent == scale * unknown[0] + rest) {
        equations_.push_back({unknown[0], input, axis, scale.value(), rest});
      }
    }
  }
  return equations_.size() > before;
}

const SizeBinding::Equation* SizeBinding::equation_for(Dim symbol) const {
  const auto found = std::ranges::find(equations_, symbol, &Equation::symbol);
  return found == equations_.end() ? nullptr : &*found;
}

SizeValues SizeBinding::bind(std::span<const Shape> shapes) const {
  SizeValues sizes;
  if (const auto fault = solve(shapes, sizes)) fail<ShapeError>("{}: {}", caller_, *fault);
  return sizes;
}

SizeValues SizeBinding::bind(std::span<const Tensor> arguments) const {
  return bind(shapes_of(arguments));
}

bool SizeBinding::accepts(std::span<const Tensor> arguments) const {
  SizeValues sizes;
  try {
    return !solve(shapes_of(arguments), sizes);
  } catch (const ShapeError&) {
    // Some size overflows.
    return false;
  }
}

void SizeBinding::check(const SizeValues& sizes) const {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    for (const Dim extent : inputs_[input].shape) {
      if (sizes(extent) >= 0) continue;
      fail<ShapeError>("{}: input {} has shape {}, whose extent {} would be {}{}", caller_, input,
                       inputs_[input].shape, extent, sizes(extent),
                       describe_symbols({extent}, sizes));
    }
  }
  if (const auto fault = broken_constraint(sizes)) fail<ShapeError>("{}: {}", caller_, *fault);
}

std::optional<std::string> SizeBinding::solve(std::span<const Shape> shapes,
                                              SizeValues& sizes) const {
  if (shapes.size() != inputs_.size()) {
    return fmt::format("the number of shapes is {}, but that of the inputs is {}", shapes.size(),
                       inputs_.size());
  }
  const auto misfit = [&](std::size_t input) {
    return fmt::format("input {} has shape {}, but must have shape {}", input, shapes[input],
                       inputs_[input].shape);
  };
  const auto is_extent = [](Dim extent) { return extent.is_static() && extent.bits() >= 0; };
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const Shape& shape = shapes[input];
    if (shape.size() != inputs_[input].shape.size()) return misfit(input);
    if (std::ranges::all_of(shape, is_extent)) continue;
    return fmt::format("input {} has shape {}, but extents must be integers of at least 0", input,
                       shape);
  }
  for (const auto& [symbol, input, axis, scale, rest] : equations_) {
    const std::int64_t multiple = (shapes[input][axis] - sizes(rest)).value();
    if (multiple % scale != 0 || multiple / scale < 0) {
      return fmt::format("{}, and no whole {} of at least 0 makes {} equal {}{}", misfit(input),
                         symbol, inputs_[input].shape[axis], shapes[input][axis],
                         describe_symbols({rest}, sizes));
    }
    sizes.set(symbol, multiple / scale);
  }
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    for (std::size_t axis = 0; axis < shapes[input].size(); ++axis) {
      const Dim extent = inputs_[input].shape[axis];
      if (shapes[input][axis] == sizes(extent)) continue;
      return misfit(input) + describe_symbols({extent}, sizes);
    }
  }
  return broken_constraint(sizes);
}

std::optional<std::string> SizeBinding::broken_constraint(const SizeValues& sizes) const {
  for (const Constraint& constraint : constraints_) {
    if (sizes.holds(constraint)) continue;
    const auto& [relation, left, right, op] = constraint;
    return fmt::format("{} needs {} {} {}, but they are {} and {}{}", op, left,
                       relation == Constraint::Relation::Equal ? "==" : "<=", right, sizes(left),
                       sizes(right), describe_symbols({left, right}, sizes));
  }
  return std::nullopt;
}

std::string SizeBinding::describe_symbols(std::initializer_list<Dim> expressions,
                                          const SizeValues& sizes) const {
  std::vector<Dim> symbols;
  for (const Dim expression : expressions) collect_symbols(expression, symbols);
  std::string text;
  for (const Dim symbol : symbols) {
    const Equation* const source = equation_for(symbol);
    if (source == nullptr || !sizes.has(symbol)) continue;
    text += fmt::format("{} {} = {} (axis {} of input {})", text.empty() ? ", where" : " and",
                        symbol, sizes(symbol), source->axis, source->input);
  }
  return text;
}

}  // namespace tenfold
