#include <string>
#include <vector>

#include "codegen/src/halide/statement/statement_passes.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using Halide::Internal::Call;

Expr integer(const std::string& name) { return Variable::make(Halide::Int(32), name); }

Expr bytes_of(const Expr& elements, DType dtype) {
  return Halide::cast<std::uint64_t>(elements) * static_cast<int>(itemsize(dtype));
}

Expr address_of(const std::string& buffer, const Expr& index, DType dtype) {
  const Expr start = Halide::reinterpret<std::uint64_t>(Variable::make(Halide::Handle(), buffer));
  return reinterpret(Halide::Handle(), start + bytes_of(index, dtype));
}

/// Copies a run of the output at a time.
Stmt copy_out(const HeldOutput& output, const CpuKernel& scheduled, const TileShape& shape) {
  struct Range {
    std::string counter;
    Expr first;
    Expr count;
  };
  std::vector<Range> ranges;
  Expr from = 0;
  Expr to = output.tile_offset;
  Expr run = 1;
  Expr covered = 1;
  for (std::size_t axis = 0; axis < output.loops.size(); ++axis) {
    const int loop = output.loops[axis];
    const Expr first = scheduled.tiled_loops.contains(loop) ? integer(overlap_name(loop)) : 0;
    Expr position = first;
    if (axis == 0 && is_const_one(output.strides[0])) {
      run = shape.tile[loop] - first;
    } else {
      ranges.push_back({fmt::format("copied{}", loop), first, shape.tile[loop] - first});
      position = integer(ranges.back().counter);
    }
    from += position * covered;
    to += position * output.strides[axis];
    covered *= shape.tile[loop];
  }
  const std::string destination = buffer_name(scheduled.kernel, output.number);
  Stmt copy =
      Evaluate::make(Call::make(Halide::Handle(), "memcpy",
                                {address_of(destination, simplify(to), output.dtype),
                                 address_of(held_name(output.number), simplify(from), output.dtype),
                                 bytes_of(simplify(run), output.dtype)},
                                Call::Extern));
  for (const auto& [counter, first, count] : ranges) {
    copy = For::make(counter, first, simplify(count), ForType::Serial, Halide::Partition::Never,
                     Halide::DeviceAPI::None, copy);
  }
  return copy;
}

}  // namespace

std::string held_name(int number) { return fmt::format("held{}", number); }

std::string overlap_name(int loop) { return fmt::format("overlap{}", loop); }

Stmt hold_outputs(const Stmt& tile, const CpuKernel& scheduled, const TilePipeline& pipeline) {
  Stmt body = tile;
  for (const HeldOutput& output : pipeline.held) {
    std::vector<Expr> extents{is_complex(output.dtype) ? 2 : 1};
    for (const int loop : output.loops) extents.push_back(pipeline.shape.tile[loop]);
    const std::string name = held_name(output.number);
    body = Allocate::make(
        name, carrier_type(output.dtype), Halide::MemoryType::Auto, extents, const_true(),
        Block::make({body, copy_out(output, scheduled, pipeline.shape), Free::make(name)}));
  }
  return body;
}

}  // namespace tenfold::halide
