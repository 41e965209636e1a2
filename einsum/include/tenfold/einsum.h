#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tenfold/settings.h"
#include "tenfold/shape.h"
#include "tenfold/tensor.h"
#include "tenfold/tree.h"

namespace tenfold {

/// The labels of each operand's axes and of the result's. It is checked when it is used.
///
/// As text, in UTF-8, as in "ij,jk->ik": any character but ASCII white space and `,.->()` is a
/// label, `...` stands for the unlabelled axes, and parentheses, as in "ij,(jk,kl)->il", enclose
/// operands that are contracted with each other first. With no `->`, the result has the axes of
/// `...` and then the labels that appear once, in ascending order.
class EinsumEquation {
 public:
  using Labels = std::vector<std::int64_t>;

  /// Among integer labels, stands for `...`.
  static constexpr std::int64_t ellipsis = std::numeric_limits<std::int64_t>::min();

  EinsumEquation(const char* text) : text_(text == nullptr ? "" : text) {}
  EinsumEquation(std::string_view text) : text_(text) {}
  EinsumEquation(std::string text) : text_(std::move(text)) {}

  /// "ij,jk->ik" is `from_labels({{0, 1}, {1, 2}}, {0, 2})`.
  static EinsumEquation from_labels(std::vector<Labels> inputs, Labels output);
  /// The result is implicit, as in text with no `->`.
  static EinsumEquation from_labels(std::vector<Labels> inputs);

 private:
  friend struct EquationForms;
  EinsumEquation() = default;

  std::optional<std::string> text_;
  std::vector<Labels> inputs_;
  std::optional<Labels> output_;
};

/// An order of contraction, as NumPy writes it. Each step names positions in the list of operands
/// that are left; it removes those operands and appends their contraction.
using EinsumPath = std::vector<std::vector<int>>;

/// An order of contraction and what it costs. Costs too large for a double are the largest double.
struct EinsumPlan {
  struct Step {
    /// As in "ij,jk->ik".
    std::string equation;
    double flops = 0;
    /// The number of elements in the step's result.
    double size = 0;
  };

  /// Pairs; or `{{0}}` where there is one operand.
  EinsumPath path;
  /// One for each step of `path`.
  std::vector<Step> steps;
  /// Multiplications and additions of elements, each counted as one.
  double flops = 0;
  /// The number of elements in the largest result of any step.
  double peak_size = 0;
  /// The labels that take one value at a time, to save memory. The steps' equations and sizes are
  /// those of one slice, and their flops those of all.
  std::vector<std::string> sliced;
  /// The product of those labels' extents.
  double slices = 1;
  /// What `memory_limit` bounds.
  double memory = 0;
};

/// The totals and a table of the steps.
std::string to_string(const EinsumPlan& plan);
std::ostream& operator<<(std::ostream& stream, const EinsumPlan& plan);

/// The tree of the steps in Graphviz's language, with wider lines for larger tensors.
std::string graphviz(const EinsumPlan& plan);

/// The path with each operand and result under a number of its own, as opt_einsum and cotengra
/// also write it: the operands count from 0, and the steps go on from there.
EinsumPath ssa_path(const EinsumPlan& plan);

/// A plan as a JSON file, which is written whole or not at all. Failures are FileErrors.
void save_einsum_plan(const std::string& path, const EinsumPlan& plan);
EinsumPlan load_einsum_plan(const std::string& path);

enum class EinsumOrder : std::uint8_t {
  /// An EinsumSearch with its defaults.
  Automatic,
  LeftToRight,
};

enum class EinsumObjective : std::uint8_t {
  Flops,
  /// The size of the largest result of any step, and then flops.
  Memory,
  /// Flops, and 32 more for each element that a step reads or writes.
  Time,
};

/// How far a search has come, and the best order that it has.
struct EinsumProgress {
  std::int64_t trials = 0;
  double seconds = 0;
  double flops = 0;
  double peak_size = 0;
};

/// With neither limit, the effort is in proportion to the contraction's cost. With no time limit,
/// the result is the same at any number of threads.
struct EinsumSearch {
  EinsumObjective minimize = EinsumObjective::Flops;
  /// In seconds. The search ends at the first limit that it meets.
  std::optional<double> time_limit;
  std::optional<std::int64_t> trials;
  std::uint64_t seed = 0;
  /// Called on the caller's thread after each batch of trials. False ends the search.
  std::function<bool(const EinsumProgress&)> progress;
};

struct EinsumOptions {
  /// A path or plan overrides the equation's parentheses.
  std::variant<EinsumOrder, EinsumPath, EinsumPlan, EinsumSearch> optimize = EinsumOrder::Automatic;
  /// Refuses to broadcast an extent of 1, which catches a mismatched bond.
  bool strict = false;
  /// Labels are sliced until the intermediates that are held at once have at most this many
  /// elements. The operands, the result and their derivatives do not count.
  std::optional<double> memory_limit;
  /// Whether the limit must hold in reverse mode too, which keeps every intermediate of a slice.
  bool differentiable = true;
  /// Labels to slice in any case, as the equation spells them.
  std::vector<std::string> sliced;
};

/// Multiplies the operands' elements and sums over the labels that the result lacks. A label
/// repeated in an operand takes its diagonal, and one repeated in the result fills the diagonal of
/// zeros. Operands are first promoted to one dtype, which is the result's: int32 stays int32, and
/// bools are combined with "and" and "or".
///
/// Throws ArgumentError for a bad equation or path, and ShapeError for shapes that do not fit it.
Tensor einsum(const EinsumEquation& equation, std::span<const Tensor> operands,
              const EinsumOptions& options = {});

inline Tensor einsum(const EinsumEquation& equation, std::initializer_list<Tensor> operands,
                     const EinsumOptions& options = {}) {
  return einsum(equation, std::span(operands.begin(), operands.size()), options);
}

template <std::same_as<Tensor>... Rest>
Tensor einsum(const EinsumEquation& equation, const Tensor& first, const Rest&... rest) {
  return einsum(equation, std::array<Tensor, 1 + sizeof...(Rest)>{first, rest...});
}

/// The value `mantissa` × 2^`exponent`, where the exponent is an int64 of rank 0.
struct ScaledTensor {
  Tensor mantissa;
  Tensor exponent;
};

template <>
inline constexpr auto tree_members<ScaledTensor> =
    std::tuple(&ScaledTensor::mantissa, &ScaledTensor::exponent);

/// `einsum` for a result beyond the range of its dtype. It takes a power of two out of each operand
/// and intermediate, which adds no rounding, so that the mantissa's largest element is near 1.
/// Bools and integers count as float64. The exponent has no derivative.
ScaledTensor einsum_scaled(const EinsumEquation& equation, std::span<const Tensor> operands,
                           const EinsumOptions& options = {});

inline ScaledTensor einsum_scaled(const EinsumEquation& equation,
                                  std::initializer_list<Tensor> operands,
                                  const EinsumOptions& options = {}) {
  return einsum_scaled(equation, std::span(operands.begin(), operands.size()), options);
}

/// The plan that `einsum` follows for operands of these shapes. A symbol is costed as its hint
/// in the current trace, or else as 256. `einsum` keeps its plan for each equation, list of shapes
/// and choice of options, in Cache::EinsumPlans.
EinsumPlan einsum_path(const EinsumEquation& equation, const std::vector<Shape>& shapes,
                       const EinsumOptions& options = {});

}  // namespace tenfold
