#include "runtime/src/files/op_records.h"

#include <algorithm>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/value_records.h"
#include "runtime/src/ops/composite_table.h"
#include "tenfold/tree.h"

namespace tenfold {

static void transcribe(Archive& archive, ScatterMode& mode) {
  archive.choice("mode of scatter", mode, {{"set", ScatterMode::Set}, {"add", ScatterMode::Add}});
}

namespace {

/// The fields of each kind of attributes.
struct AttributeFields {
  Archive& archive;

  void operator()(NoAttributes& /*unused*/) const {}
  void operator()(CallAttributes& /*unused*/) const {}
  void operator()(SizeAttributes& size) const { archive.field(1, size.size); }
  void operator()(ConvertAttributes& convert) const { archive.field(1, convert.dtype); }
  void operator()(AxesAttributes& axes) const { archive.field(1, axes.axes); }
  void operator()(ShapeAttributes& reshape) const { archive.field(1, reshape.shape); }
  void operator()(TransferAttributes& transfer) const { archive.field(1, transfer.device); }

  void operator()(FullAttributes& full) const {
    archive.field(1, full.type);
    archive.field(2, full.value);
  }
  void operator()(IotaAttributes& iota) const {
    archive.field(1, iota.type);
    archive.field(2, iota.axis);
  }
  void operator()(BroadcastAttributes& broadcast) const {
    archive.field(1, broadcast.shape);
    archive.field(2, broadcast.axes);
  }
  void operator()(SliceAttributes& slice) const {
    archive.field(1, slice.starts);
    archive.field(2, slice.steps);
    archive.field(3, slice.shape);
  }
  void operator()(PadAttributes& pad) const {
    archive.field(1, pad.low);
    archive.field(2, pad.high);
    archive.field(3, pad.interior);
  }
  void operator()(GatherAttributes& gather) const {
    archive.field(1, gather.dimensions.offset_dims);
    archive.field(2, gather.dimensions.collapsed_slice_dims);
    archive.field(3, gather.dimensions.start_index_map);
    archive.field(4, gather.dimensions.operand_batching_dims);
    archive.field(5, gather.dimensions.start_indices_batching_dims);
    archive.field(6, gather.dimensions.index_vector_dim);
    archive.field(7, gather.slice_sizes);
  }
  void operator()(ScatterAttributes& scatter) const {
    archive.field(1, scatter.dimensions.update_window_dims);
    archive.field(2, scatter.dimensions.inserted_window_dims);
    archive.field(3, scatter.dimensions.scatter_dims_to_operand_dims);
    archive.field(4, scatter.dimensions.input_batching_dims);
    archive.field(5, scatter.dimensions.scatter_indices_batching_dims);
    archive.field(6, scatter.dimensions.index_vector_dim);
    archive.field(7, scatter.mode);
  }
  void operator()(DotAttributes& dot) const {
    archive.field(1, dot.dimensions.lhs_contracting);
    archive.field(2, dot.dimensions.rhs_contracting);
    archive.field(3, dot.dimensions.lhs_batch);
    archive.field(4, dot.dimensions.rhs_batch);
    archive.field(5, dot.conjugate_lhs, false);
    archive.field(6, dot.conjugate_rhs, false);
  }
  void operator()(CheckIndexAttributes& check) const {
    std::string op(check.op);
    archive.field(1, check.extent);
    archive.field(2, check.axis);
    archive.field(3, op);
    if (archive.is_reading()) check.op = detail::lasting_text(op);
  }
  void operator()(SortAttributes& sort) const {
    archive.field(1, sort.count);
    archive.field(2, sort.descending, false);
  }
  void operator()(CompositeAttributes& composite) const {
    std::string name(archive.is_reading() ? "" : composite.definition->name);
    archive.field(1, name);
    archive.field(2, composite.axes);
    archive.field(3, composite.parameter);
    const Composite* const found = find_composite(name);
    if (archive.is_reading()) composite.definition = found;
    if (found == nullptr || found != composite.definition) archive.refuse_unknown("op", name);
  }
  void operator()(ResultAttributes& result) const {
    archive.field(1, result.index);
    archive.field(2, result.type);
  }
};

Attributes blank_attributes(Op op) {
  switch (op) {
#define TENFOLD_X(enumerator, name, op_class, operands, accepts, yields, attributes, cost) \
  case Op::enumerator: return attributes{};
    TENFOLD_OPS(TENFOLD_X)
#undef TENFOLD_X
  }
  return {};
}

}  // namespace

void transcribe(Archive& archive, SavedOp& saved) {
  std::string name(info(saved.op).name);
  archive.text(name);
  if (archive.is_reading()) {
    const OpInfo* const found = std::ranges::find(op_table, name, &OpInfo::name);
    if (found == std::end(op_table)) archive.refuse_unknown("op", name);
    saved.op = found->op;
    saved.attributes = blank_attributes(saved.op);
  }
  std::visit(AttributeFields{archive}, saved.attributes);
  archive.end();
}

}  // namespace tenfold
