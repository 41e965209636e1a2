#include "python/src/ops/einsum_arguments.h"

#include <cstddef>
#include <functional>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

using Labels = EinsumEquation::Labels;

Labels to_labels(nb::handle source) {
  Labels labels;
  for (const nb::handle item : items_of(source, "a list of integer labels for einsum")) {
    const bool is_ellipsis = item.is(Py_Ellipsis);
    labels.push_back(is_ellipsis ? EinsumEquation::ellipsis : from_python<std::int64_t>(item));
    if (!is_ellipsis && labels.back() == EinsumEquation::ellipsis) {
      throw ArgumentError("einsum: a label must be greater than -2**63");
    }
  }
  return labels;
}

EinsumOrder to_order(const std::string& name) {
  if (name == "auto" || name == "greedy" || name == "optimal") return EinsumOrder::Automatic;
  if (name == "left_to_right") return EinsumOrder::LeftToRight;
  throw ArgumentError("einsum: optimize='" + name + "' is unknown; use 'auto' or 'left_to_right'");
}

EinsumPath to_path(nb::handle source) {
  const nb::tuple steps = items_of(source, "a bool, a string, a path or a plan for optimize");
  EinsumPath path;
  path.reserve(steps.size());
  for (const nb::handle step : steps) {
    // NumPy's paths start with this word.
    if (path.empty() && nb::isinstance<nb::str>(step) && utf8_of(step) == "einsum_path") continue;
    std::vector<int>& positions = path.emplace_back();
    for (const nb::handle position : items_of(step, "a tuple of positions for each step")) {
      positions.push_back(from_python<int>(position));
    }
  }
  return path;
}

EinsumOptions to_options(nb::handle optimize, bool strict) {
  if (optimize.is(Py_True)) return {EinsumOrder::Automatic, strict};
  if (optimize.is(Py_False)) return {EinsumOrder::LeftToRight, strict};
  if (nb::isinstance<nb::str>(optimize)) return {to_order(utf8_of(optimize)), strict};
  if (nb::isinstance<EinsumPlan>(optimize)) {
    return {nb::cast<const EinsumPlan&>(optimize), strict};
  }
  // These are a ContractionTree of cotengra's and a PathInfo of opt_einsum's.
  if (nb::hasattr(optimize, "get_path")) return {to_path(optimize.attr("get_path")()), strict};
  return {to_path(nb::getattr(optimize, "path", optimize)), strict};
}

EinsumObjective to_objective(const std::string& name) {
  if (name == "flops") return EinsumObjective::Flops;
  if (name == "memory") return EinsumObjective::Memory;
  if (name == "time") return EinsumObjective::Time;
  throw ArgumentError("einsum_path: minimize='" + name +
                      "' is unknown; use 'flops', 'memory' or 'time'");
}

/// `progress` must outlive the result.
std::function<bool(const EinsumProgress&)> to_callback(nb::handle progress) {
  if (progress.is_none()) return {};
  check_callable("einsum_path", progress);
  return [progress](EinsumProgress state) {
    const Locked gil;
    const nb::object answer =
        call_with(progress, nb::make_tuple(nb::cast(state, nb::rv_policy::copy)));
    return answer.is_none() || static_cast<bool>(nb::bool_(answer));
  };
}

}  // namespace

std::optional<double> to_number(nb::handle limit, const char* rule) {
  if (limit.is_none()) return std::nullopt;
  double number = 0;
  if (nb::try_cast(limit, number)) return number;
  throw DTypeError(std::string("einsum: ") + rule + ", not " + class_name(limit));
}

EinsumRequest parse_einsum(const nb::args& arguments) {
  const std::size_t count = arguments.size();
  std::vector<nb::handle> operands;
  operands.reserve(count);
  if (count > 0 && nb::isinstance<nb::str>(arguments[0])) {
    for (std::size_t i = 1; i < count; ++i) operands.push_back(arguments[i]);
    return {utf8_of(arguments[0]), std::move(operands)};
  }
  if (count < 2) {
    throw ArgumentError(
        "einsum: give an equation and its operands, or operands each followed by its labels");
  }
  std::vector<Labels> inputs;
  for (std::size_t i = 0; i + 1 < count; i += 2) {
    operands.push_back(arguments[i]);
    inputs.push_back(to_labels(arguments[i + 1]));
  }
  return {count % 2 == 0
              ? EinsumEquation::from_labels(std::move(inputs))
              : EinsumEquation::from_labels(std::move(inputs), to_labels(arguments[count - 1])),
          std::move(operands)};
}

std::vector<Tensor> EinsumRequest::tensors() const {
  std::vector<Tensor> all;
  all.reserve(operands.size());
  for (const nb::handle operand : operands) all.push_back(from_python<Tensor>(operand));
  return all;
}

std::vector<Shape> EinsumRequest::shapes() const {
  std::vector<Shape> all;
  all.reserve(operands.size());
  for (const nb::handle operand : operands) {
    all.push_back(from_python<Shape>(nb::getattr(operand, "shape", operand)));
  }
  return all;
}

EinsumOptions EinsumKeywords::options() const {
  EinsumOptions result = to_options(optimize, strict);
  result.memory_limit = to_number(memory_limit, "memory_limit must be a number of elements");
  result.differentiable = differentiable;
  if (sliced.is_none()) return result;
  // A string is a sequence of labels too.
  const nb::object labels = nb::isinstance<nb::str>(sliced) ? nb::list(sliced) : nb::borrow(sliced);
  for (const nb::handle label : items_of(labels, "a sequence of labels for sliced")) {
    result.sliced.push_back(nb::isinstance<nb::str>(label)
                                ? utf8_of(label)
                                : std::to_string(from_python<std::int64_t>(label)));
  }
  return result;
}

EinsumOptions SearchKeywords::added_to(EinsumOptions options) const {
  const auto* const order = std::get_if<EinsumOrder>(&options.optimize);
  if (order != nullptr && *order == EinsumOrder::Automatic) {
    options.optimize = EinsumSearch{to_objective(minimize),
                                    to_number(time_limit, "time_limit must be a number of seconds"),
                                    trials, seed, to_callback(progress)};
  } else if (minimize != "flops" || !time_limit.is_none() || trials || seed != 0 ||
             !progress.is_none()) {
    throw ArgumentError(
        "einsum_path: optimize fixes the order, so the options of a search cannot be given too");
  }
  return options;
}

}  // namespace tenfold::python
