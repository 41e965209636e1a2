#include "codegen/src/cuda/library/map.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "codegen/src/cuda/library/kernel_text.h"
#include "codegen/src/cuda/library/map_text.h"
#include "codegen/src/cuda/spelling.h"
#include "schedules/src/gpu/library/map_schedule.h"

namespace tenfold::gpu::library {
namespace {

/// What a kernel does with the elements at one position.
struct ElementFunction {
  Op op = Op::Convert;
  InlineVector<DType> operands;
  DType result = bool_;
  std::array<bool, 2> conjugates = {};
  /// It gives its operand's bits, so that all dtypes of one size share it.
  bool is_copy = false;

  int arity() const { return static_cast<int>(operands.size()); }
};

std::string expression_of(const ElementFunction& function) {
  if (function.is_copy) return "x0";
  std::vector<std::string> values;
  for (int i = 0; i < function.arity(); ++i) {
    const std::string value = fmt::format("tn::value(x{})", i);
    const bool conjugates = i < 2 && function.conjugates[i];
    values.push_back(conjugates ? apply(Op::Conj, function.result, {&value, 1}) : value);
  }
  return apply(function.op, function.result, values);
}

KernelText write(const ElementFunction& function, const MapSchedule& schedule) {
  KernelText text(schedule.threads, function.arity() + 1);
  text.constant("arity", function.arity()).constant("unroll", schedule.unroll);
  std::string parameters;
  for (int i = 0; i < function.arity(); ++i) {
    text.type(fmt::format("T{}", i), stored_type(function.operands[i]));
    parameters += fmt::format("{0}T{1} x{1}", i == 0 ? "" : ", ", i);
  }
  text.type("Result", stored_type(function.result))
      .add(fmt::format("\n__device__ __forceinline__ Result compute({}) {{ return {}; }}\n",
                       parameters, expression_of(function)));
  if (schedule.transposed != 0) {
    text.constant("side", tile_side).add(tiled_map_text, function.arity());
  } else {
    text.constant("length", schedule.packs.length).add(map_text, function.arity());
  }
  return text;
}

CodeRef code_of(const ElementFunction& function, const MapSchedule& schedule) {
  const DType dtype = function.operands.back();
  return code_for(
      {function.is_copy ? "copy" : info(function.op).name,
       function.is_copy ? bits_name(dtype) : name(dtype),
       info(function.op).yields == Yields::Stated && !function.is_copy ? name(function.result) : "",
       function.conjugates[0] ? "conj0" : "", function.conjugates[1] ? "conj1" : "",
       schedule.transposed != 0 ? "tiles" : (schedule.packs.length > 1 ? "packs" : "")},
      schedule.indexing, [&] { return write(function, schedule); });
}

void add_map(WorkBuilder& work, const ElementFunction& function, LoopNest nest,
             std::span<const Source> sources, Place result) {
  merge_loops(nest);
  std::size_t item = itemsize(function.result);
  for (const DType dtype : function.operands) item = std::max(item, itemsize(dtype));
  const MapSchedule schedule =
      schedule_map({std::move(nest), function.arity(), static_cast<int>(item),
                    function.is_copy ? 0 : cost_of(function.op, function.operands.back()),
                    result.offset % pack_bytes == 0},
                   work.machine());

  Parameters parameters(schedule.indexing);
  std::vector<Place> pointers(sources.size() + 1, result);
  std::int64_t immediates = 0;
  for (int i = 0; i < function.arity(); ++i) {
    const std::size_t size = itemsize(function.operands[i]);
    parameters.bytes(sources[i].immediate, size, size);
    if (sources[i].immediate != nullptr) {
      immediates |= 1 << i;
    } else {
      pointers[i] = sources[i].place;
    }
  }
  const Arrays arrays = arrays_of(function.arity(), true);
  parameters.index(immediates);
  if (schedule.transposed != 0) {
    parameters.index(schedule.transposed)
        .divisor(ceil_divide(count_of(schedule.across), tile_side))
        .divisor(ceil_divide(count_of(schedule.down), tile_side))
        .nest(schedule.across, arrays)
        .nest(schedule.down, arrays);
  } else {
    parameters.index(schedule.packs.tail).packings(schedule.packs, arrays);
  }
  work.launch(code_of(function, schedule), schedule.blocks, schedule.threads, std::move(pointers),
              parameters.nest(schedule.nest, arrays));
}

}  // namespace

void add_elementwise(WorkBuilder& work, const PrimitiveUse& use) {
  const ArrayRef& result = use.result;
  ElementFunction function = {use.op, {}, result.dtype};
  LoopNest nest;
  for (int axis = result.rank() - 1; axis >= 0; --axis) nest.push_back({result.extent(axis)});
  make_dense(nest, in_result, 1);
  InlineVector<Source> sources;
  for (const ArrayRef& operand : use.operands) {
    const int i = function.arity();
    function.operands.push_back(operand.dtype);
    sources.push_back({{i}, (use.immediates >> i & 1U) != 0 ? operand.data : nullptr});
    for (int loop = 0; loop < operand.rank(); ++loop) {
      nest[loop].strides[i] = stride_of(operand, operand.rank() - 1 - loop);
    }
  }
  add_map(work, function, std::move(nest), sources, {function.arity()});
}

void add_products(WorkBuilder& work, DType dtype, std::array<bool, 2> conjugates, LoopNest nest,
                  Place result) {
  const Source sources[] = {{{0}}, {{1}}};
  add_map(work, {Op::Multiply, {dtype, dtype}, dtype, conjugates}, std::move(nest), sources,
          result);
}

void add_copy(WorkBuilder& work, DType dtype, LoopNest nest, Source source, Place destination) {
  const Offsets starts = run_forwards(nest, in_result);
  source.place = moved(source.place, starts[0], dtype);
  destination = moved(destination, starts[in_result], dtype);
  sort_loops(nest, in_result);
  merge_loops(nest);
  const bool is_run = nest.empty() || (nest.size() == 1 && nest[0].strides == Offsets{1, 0, 0, 1});
  if (is_run && source.immediate == nullptr) {
    work.add(ByteCopy{source.place, destination,
                      count_of(nest) * static_cast<std::int64_t>(itemsize(dtype))});
    return;
  }
  const DType bits = bits_dtype(dtype);
  add_map(work, {.operands = {bits}, .result = bits, .is_copy = true}, std::move(nest),
          {&source, 1}, destination);
}

void add_fill(WorkBuilder& work, DType dtype, std::int64_t count, const std::byte* element,
              Place destination) {
  add_copy(work, dtype, {{count, {0, 0, 0, 1}}}, {.immediate = element}, destination);
}

}  // namespace tenfold::gpu::library
