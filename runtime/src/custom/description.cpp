#include "runtime/src/custom/description.h"

#include <complex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"

namespace tenfold::custom {
namespace {

Extension named(std::string_view name) {
  const auto shape = [](const ShapeContext& context) -> ResultSpecs {
    fail<UnsupportedError>("{}: this only names a primitive; call the op itself",
                           context.op().name());
  };
  return Extension({.name = std::string(name), .shape = shape});
}

template <class List>
Attribute list(const List& numbers) {
  std::vector<Attribute> items;
  items.reserve(numbers.size());
  for (const Dim number : numbers) items.emplace_back(number.value());
  return items;
}

/// The visitor of Attributes.
struct Describer {
  using Description = std::optional<ExtensionAttributes>;

  Op op;
  DType dtype;

  Description operator()(const NoAttributes& /*none*/) const { return ExtensionAttributes(); }
  Description operator()(const ConvertAttributes& /*convert*/) const {
    return ExtensionAttributes();
  }
  Description operator()(const FullAttributes& full) const {
    if (kind(dtype) == DTypeKind::Registered) return std::nullopt;
    std::complex<double> room;
    store_scalar(full.value, dtype, &room);
    const Scalar value = load_scalar(&room, dtype);
    if (value.exceeds_int64()) return std::nullopt;
    return ExtensionAttributes{{"value", value}};
  }
  Description operator()(const IotaAttributes& iota) const {
    return ExtensionAttributes{{"axis", iota.axis}};
  }
  Description operator()(const AxesAttributes& axes) const {
    if (op == Op::Concat) return ExtensionAttributes{{"axis", axes.axes[0]}};
    return ExtensionAttributes{{"axes", list(axes.axes)}};
  }
  Description operator()(const PadAttributes& pad) const {
    return ExtensionAttributes{
        {"low", list(pad.low)}, {"high", list(pad.high)}, {"interior", list(pad.interior)}};
  }
  Description operator()(const GatherAttributes& gather) const {
    const GatherDimensions& numbers = gather.dimensions;
    return ExtensionAttributes{
        {"offset_dims", list(numbers.offset_dims)},
        {"collapsed_slice_dims", list(numbers.collapsed_slice_dims)},
        {"start_index_map", list(numbers.start_index_map)},
        {"operand_batching_dims", list(numbers.operand_batching_dims)},
        {"start_indices_batching_dims", list(numbers.start_indices_batching_dims)},
        {"slice_sizes", list(gather.slice_sizes)}};
  }
  Description operator()(const ScatterAttributes& scatter) const {
    const ScatterDimensions& numbers = scatter.dimensions;
    return ExtensionAttributes{
        {"update_window_dims", list(numbers.update_window_dims)},
        {"inserted_window_dims", list(numbers.inserted_window_dims)},
        {"scatter_dims_to_operand_dims", list(numbers.scatter_dims_to_operand_dims)},
        {"input_batching_dims", list(numbers.input_batching_dims)},
        {"scatter_indices_batching_dims", list(numbers.scatter_indices_batching_dims)},
        {"mode", scatter.mode == ScatterMode::Add ? "add" : "set"}};
  }
  Description operator()(const DotAttributes& dot) const {
    return ExtensionAttributes{{"lhs_contracting", list(dot.dimensions.lhs_contracting)},
                               {"rhs_contracting", list(dot.dimensions.rhs_contracting)},
                               {"lhs_batch", list(dot.dimensions.lhs_batch)},
                               {"rhs_batch", list(dot.dimensions.rhs_batch)},
                               {"conjugate_lhs", dot.conjugate_lhs},
                               {"conjugate_rhs", dot.conjugate_rhs}};
  }
  Description operator()(const CheckIndexAttributes& check) const {
    return ExtensionAttributes{
        {"extent", check.extent.value()}, {"axis", check.axis}, {"op", check.op}};
  }
  Description operator()(const SortAttributes& sort) const {
    return ExtensionAttributes{{"count", sort.count.value()}, {"descending", sort.descending}};
  }
  template <class Other>
  Description operator()(const Other& /*other*/) const {
    return std::nullopt;
  }
};

}  // namespace

// These are never destroyed, since ops may run while the process exits.

const Extension& identity_of(Op op) {
  static const auto* const identities = [] {
    auto* const all = new std::vector<Extension>;
    for (const OpInfo& row : op_table) all->push_back(named(row.name));
    return all;
  }();
  return (*identities)[static_cast<std::size_t>(op)];
}

const Extension& copy_identity() {
  static const auto* const identity = new Extension(named("copy"));
  return *identity;
}

std::optional<ExtensionAttributes> describe(Op op, const Attributes& attributes, DType dtype) {
  return std::visit(Describer{op, dtype}, attributes);
}

}  // namespace tenfold::custom
