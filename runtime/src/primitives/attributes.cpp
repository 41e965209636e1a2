#include "runtime/src/primitives/attributes.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/call.h"
#include "runtime/src/primitives/composite.h"

namespace tenfold {
namespace {

template <class Wanted>
constexpr std::size_t alternative_of = []<class... Types>(const std::variant<Types...>*) {
  std::size_t index = 0;
  static_cast<void>(((std::is_same_v<Wanted, Types> || (++index, false)) || ...));
  return index;
}(static_cast<const Attributes*>(nullptr));

constexpr std::size_t alternatives[] = {
#define TENFOLD_X(enumerator, name, op_class, operands, accepts, yields, attributes, cost) \
  alternative_of<attributes>,
    TENFOLD_OPS(TENFOLD_X)
#undef TENFOLD_X
};

/// The shortest text tells all numbers apart but NaNs.
std::string exact_text(const Scalar& value) {
  std::string text = to_string(value);
  for (const double part : {value.inexact().real(), value.inexact().imag()}) {
    if (std::isnan(part)) text += fmt::format("<{:#x}>", std::bit_cast<std::uint64_t>(part));
  }
  return text;
}

std::string describe(const NoAttributes& /*unused*/) { return ""; }

std::string describe(const FullAttributes& full) {
  return fmt::format("type={}, value={}", to_string(full.type), exact_text(full.value));
}

std::string describe(const IotaAttributes& iota) {
  return fmt::format("type={}, axis={}", to_string(iota.type), iota.axis);
}

std::string describe(const SizeAttributes& size) { return fmt::format("size={}", size.size); }

std::string describe(const ConvertAttributes& convert) {
  return fmt::format("dtype={}", convert.dtype);
}

std::string describe(const AxesAttributes& axes) { return fmt::format("axes={}", axes.axes); }

std::string describe(const ShapeAttributes& shape) { return fmt::format("shape={}", shape.shape); }

std::string describe(const BroadcastAttributes& broadcast) {
  return fmt::format("shape={}, axes={}", broadcast.shape, broadcast.axes);
}

std::string describe(const SliceAttributes& slice) {
  return fmt::format("starts={}, steps={}, shape={}", slice.starts, slice.steps, slice.shape);
}

std::string describe(const PadAttributes& pad) {
  return fmt::format("low={}, high={}, interior={}", pad.low, pad.high, pad.interior);
}

std::string describe(const GatherAttributes& gather) {
  const GatherDimensions& numbers = gather.dimensions;
  return fmt::format(
      "offset={}, collapsed={}, index_map={}, batching={}x{}, index_vector={}, slice_sizes={}",
      numbers.offset_dims, numbers.collapsed_slice_dims, numbers.start_index_map,
      numbers.operand_batching_dims, numbers.start_indices_batching_dims, numbers.index_vector_dim,
      gather.slice_sizes);
}

std::string describe(const ScatterAttributes& scatter) {
  const ScatterDimensions& numbers = scatter.dimensions;
  return fmt::format(
      "window={}, inserted={}, index_map={}, batching={}x{}, index_vector={}, mode={}",
      numbers.update_window_dims, numbers.inserted_window_dims,
      numbers.scatter_dims_to_operand_dims, numbers.input_batching_dims,
      numbers.scatter_indices_batching_dims, numbers.index_vector_dim,
      scatter.mode == ScatterMode::Set ? "set" : "add");
}

std::string describe(const DotAttributes& dot) {
  const DotDimensions& paired = dot.dimensions;
  return fmt::format("contracting={}x{}, batch={}x{}{}{}", paired.lhs_contracting,
                     paired.rhs_contracting, paired.lhs_batch, paired.rhs_batch,
                     dot.conjugate_lhs ? ", conjugate_lhs" : "",
                     dot.conjugate_rhs ? ", conjugate_rhs" : "");
}

std::string describe(const CheckIndexAttributes& check) {
  return fmt::format("extent={}, axis={}, op={}", check.extent, check.axis, check.op);
}

std::string describe(const SortAttributes& sort) {
  return fmt::format("count={}{}", sort.count, sort.descending ? ", descending" : "");
}

std::string describe(const TransferAttributes& transfer) {
  return "device=" + to_string(transfer.device);
}

std::string describe(const CompositeAttributes& composite) {
  std::string text =
      fmt::format("name={}", composite.definition == nullptr ? "" : composite.definition->name);
  if (!composite.axes.empty()) text += fmt::format(", axes={}", composite.axes);
  if (!Scalar(composite.parameter).identical(0.0)) {
    text += ", parameter=" + exact_text(composite.parameter);
  }
  return text;
}

std::string describe(const CallAttributes& call) { return call.call->identity(); }

std::string describe(const ResultAttributes& result) {
  return fmt::format("index={}", result.index);
}

}  // namespace

bool can_fail(Op op, const Attributes& attributes) {
  return op == Op::CheckIndex || op == Op::ReadSize ||
         (op == Op::Call && std::get<CallAttributes>(attributes).call->can_fail());
}

std::string_view name_of(Op op, const Attributes& attributes) {
  if (op == Op::Composite) return std::get<CompositeAttributes>(attributes).definition->name;
  return op == Op::Call ? std::get<CallAttributes>(attributes).call->name() : info(op).name;
}

bool suits(Op op, const Attributes& attributes) {
  return attributes.index() == alternatives[static_cast<std::size_t>(op)];
}

std::string to_string(const Attributes& attributes) {
  return std::visit([](const auto& held) { return describe(held); }, attributes);
}

}  // namespace tenfold
