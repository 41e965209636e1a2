#include "tenfold/extension.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/extension/extension_call.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

constexpr std::size_t longest_name = 128;

std::atomic<std::uint64_t> ops_made = 0;

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '.';
}

void check_linear_sets(const ExtensionDefinition& definition) {
  std::vector<int> all;
  for (const std::vector<int>& set : definition.linear) {
    if (set.empty() || std::ranges::min(set) < 0) {
      fail<ArgumentError>("{}: the linear set {} must hold positions of operands, from 0",
                          definition.name, list_to_string(set));
    }
    all.insert(all.end(), set.begin(), set.end());
  }
  std::ranges::sort(all);
  if (const auto twice = std::ranges::adjacent_find(all); twice != all.end()) {
    fail<ArgumentError>("{}: operand {} is listed twice in `linear`", definition.name, *twice);
  }
  if (definition.transpose && all.empty()) {
    fail<ArgumentError>(
        "{}: an op with a transpose rule must list in `linear` the operands in which it is linear",
        definition.name);
  }
}

void check_definition(const ExtensionDefinition& definition) {
  const std::string& name = definition.name;
  if (name.empty() || name.size() > longest_name || !std::ranges::all_of(name, is_name_character)) {
    fail<ArgumentError>(
        "Extension: the name {} must be 1 to {} letters, digits, '_', '-' and '.', such as "
        "\"mylab.solve\"",
        to_string(Attribute(name.substr(0, 2 * longest_name))), longest_name);
  }
  if (definition.version < 1) {
    fail<ArgumentError>("{}: the version is {}, but must be at least 1", name, definition.version);
  }
  if (!definition.shape) fail<ArgumentError>("{}: every op needs a shape rule", name);
  check_linear_sets(definition);
}

bool has_symbols(const detail::ExtensionUse& use) {
  return std::ranges::any_of(use.operand_types,
                             [](const TensorType& type) { return !is_static(type.shape); });
}

ResultSpecs apply_shape_rule(detail::ExtensionUse& use) {
  try {
    return use.op.definition().shape(ShapeContext(use));
  } catch (const ShapeError& error) {
    if (!has_symbols(use) || std::string_view(error.what()).starts_with(use.op.name())) throw;
    fail<ShapeError>(
        "{}: its shape rule failed on symbolic sizes ({}); have it compute with Dims and compare "
        "them through its context, or make those axes static",
        use.op.name(), error.what());
  }
}

std::vector<TensorType> checked_results(const detail::ExtensionUse& use, ResultSpecs specs) {
  const std::string& op = use.op.name();
  if (specs.results.empty()) fail<ArgumentError>("{}: the shape rule gave no result", op);
  if (!assume_less_equal(op, 0, specs.workspace_bytes)) {
    fail<ShapeError>("{}: the shape rule asked for a workspace of {} bytes", op,
                     specs.workspace_bytes);
  }
  const auto check_known = [&](Dim size) {
    if (size.is_static() || has_symbols(use)) return;
    fail<ShapeError>("{}: the shape rule gave the size {}, but no operand has a symbolic size", op,
                     size);
  };
  check_known(specs.workspace_bytes);
  std::vector<TensorType> types;
  types.reserve(specs.results.size());
  for (TensorSpec& spec : specs.results) {
    if (!is_dtype(spec.dtype)) {
      fail<DTypeError>("{}: the shape rule gave result {} no valid dtype", op, types.size());
    }
    std::ranges::for_each(spec.shape, check_known);
    types.push_back({spec.dtype, std::move(spec.shape), use.device()});
    check_size(op, types.back());
  }
  return types;
}

}  // namespace

Extension::Extension(ExtensionDefinition definition) {
  check_definition(definition);
  state_ = std::make_shared<const State>(State{std::move(definition), ++ops_made});
}

const ExtensionDefinition& Extension::definition() const { return state_->definition; }

std::vector<Tensor> Extension::operator()(std::span<const Tensor> operands,
                                          ExtensionAttributes attributes) const {
  for (const Tensor& x : operands) {
    if (x.defined()) continue;
    fail<ArgumentError>(
        "{}: operand {} holds nothing; in a rule, such a tensor stands for zero, so test it with "
        "defined() first",
        name(), &x - operands.data());
  }
  const Device device = common_device(name(), operands);
  if (device.is_cuda() && !definition().cuda) {
    fail<UnsupportedError>(
        "{}: this op has no cuda kernel, and its operands are on {}; give its definition one, or "
        "move them to the CPU with to()",
        name(), device);
  }
  Tensors typed;
  if (std::ranges::any_of(operands,
                          [&](const Tensor& x) { return x.is_weak() || x.device() != device; })) {
    // Rules would otherwise compute in other dtypes than they do for the same values outside jit.
    for (const Tensor& x : operands) typed.push_back(on_device(with_weakness(x, false), device));
    operands = typed;
  }
  detail::ExtensionUse use{*this, std::move(attributes), types_of(operands)};
  ResultSpecs specs = apply_shape_rule(use);
  use.workspace_bytes = specs.workspace_bytes;
  std::vector<TensorType> results = checked_results(use, std::move(specs));
  return bind_call(std::make_shared<ExtensionCall>(std::move(use), std::move(results)), operands);
}

std::vector<Tensor> Extension::operator()(std::initializer_list<Tensor> operands,
                                          ExtensionAttributes attributes) const {
  return (*this)(std::span(operands.begin(), operands.size()), std::move(attributes));
}

}  // namespace tenfold
