#include "runtime/src/primitives/substitution.h"

#include <utility>

namespace tenfold {
namespace {

void map_in_place(Shape& shape, const SizeMap& map) {
  for (Dim& extent : shape) extent = map(extent);
}

struct AttributeMapper {
  const SizeMap& map;

  void operator()(FullAttributes& full) const { map_in_place(full.type.shape, map); }
  void operator()(IotaAttributes& iota) const { map_in_place(iota.type.shape, map); }
  void operator()(SizeAttributes& size) const { size.size = map(size.size); }
  void operator()(ShapeAttributes& reshape) const { map_in_place(reshape.shape, map); }
  void operator()(BroadcastAttributes& broadcast) const { map_in_place(broadcast.shape, map); }
  void operator()(SliceAttributes& slice) const {
    map_in_place(slice.starts, map);
    map_in_place(slice.shape, map);
    for (std::size_t axis = 0; axis < slice.shape.size(); ++axis) {
      if (slice.shape[axis] == 0) slice.starts[axis] = 0;
    }
  }
  void operator()(PadAttributes& pad) const {
    map_in_place(pad.low, map);
    map_in_place(pad.high, map);
  }
  void operator()(GatherAttributes& gather) const { map_in_place(gather.slice_sizes, map); }
  void operator()(CheckIndexAttributes& check) const { check.extent = map(check.extent); }
  void operator()(SortAttributes& sort) const { sort.count = map(sort.count); }
  void operator()(ResultAttributes& result) const { map_in_place(result.type.shape, map); }

  // These are named so that a new kind must be added here.
  void operator()(NoAttributes& /*unused*/) const {}
  void operator()(ConvertAttributes& /*unused*/) const {}
  void operator()(AxesAttributes& /*unused*/) const {}
  void operator()(ScatterAttributes& /*unused*/) const {}
  void operator()(DotAttributes& /*unused*/) const {}
  void operator()(TransferAttributes& /*unused*/) const {}
  void operator()(CompositeAttributes& /*unused*/) const {}
  void operator()(CallAttributes& /*unused*/) const {}
};

}  // namespace

Attributes map_sizes(Attributes attributes, const SizeMap& map) {
  std::visit(AttributeMapper{map}, attributes);
  return attributes;
}

Shape map_sizes(Shape shape, const SizeMap& map) {
  map_in_place(shape, map);
  return shape;
}

TensorType map_sizes(TensorType type, const SizeMap& map) {
  map_in_place(type.shape, map);
  return type;
}

bool is_static(const Attributes& attributes) {
  if (std::holds_alternative<NoAttributes>(attributes)) return true;
  bool has_symbols = false;
  map_sizes(attributes, [&](Dim size) {
    has_symbols = has_symbols || !size.is_static();
    return size;
  });
  return !has_symbols;
}

std::optional<std::int64_t> hinted_value(Dim size, const Substitution& hints) {
  std::vector<Dim> symbols;
  collect_symbols(size, symbols);
  for (const Dim symbol : symbols) {
    if (!hints.contains(to_string(symbol))) return std::nullopt;
  }
  return substitute(size, hints).value();
}

}  // namespace tenfold
