#include "codegen/src/cuda/fused/fused.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

#include "codegen/src/cuda/fused/value_writer.h"
#include "codegen/src/cuda/spelling.h"
#include "runtime/src/core/fail.h"

namespace tenfold::gpu {
namespace {

/// Writes what the threads of one launch do.
class PassWriter {
 public:
  PassWriter(const GpuKernel& scheduled, const Pass& pass)
      : scheduled_(scheduled), pass_(pass), kernel_(pass.kernel), values_(pass, scheduled.arrays) {}

  Launch run(const std::string& entry) && {
    std::string body = pass_.tile ? write_tile(*pass_.tile) : write_rows();
    Launch launch{.grid = {static_cast<std::uint32_t>(pass_.blocks()),
                           static_cast<std::uint32_t>(pass_.parts), 1},
                  .block = {static_cast<std::uint32_t>(pass_.block_threads), 1, 1}};
    std::string parameters;
    std::string addresses;
    for (int number = 0; number < std::ssize(scheduled_.arrays); ++number) {
      const bool written = std::ranges::count(pass_.targets, number) != 0;
      if (!written && !is_loaded(number)) continue;
      const Array& array = scheduled_.arrays[number];
      launch.pointers.push_back(array.place);
      parameters +=
          fmt::format("{}\n    {}{}*{} {}", parameters.empty() ? "" : ",", written ? "" : "const ",
                      stored_type(array.dtype), may_overlap(number) ? "" : " __restrict__",
                      ValueWriter::pointer(number));
      if (values_.packed_arrays()[number]) {
        addresses += fmt::format("{}tn::u64({})", addresses.empty() ? "" : " | ",
                                 ValueWriter::pointer(number));
      }
    }
    if (!addresses.empty()) {
      body = fmt::format("const bool aligned = ({}) % {} == 0;\n{}", addresses, pack_bytes, body);
    }
    body = fmt::format("using Index [[maybe_unused]] = tn::i{0};\nusing Count = tn::u{0};\n{1}",
                       scheduled_.wide ? 64 : 32, body);
    launch.code = std::make_shared<const Code>(
        Code{entry, braced(fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}({})",
                                       pass_.block_threads, entry, parameters),
                           body)});
    return launch;
  }

 private:
  bool is_loaded(int array) const {
    return std::ranges::any_of(kernel_.values, [&](const KernelValue& value) {
      return value.kind == KernelValue::Kind::Load && value.buffer == array;
    });
  }

  /// The output may lie in an input that the kernel can overwrite.
  bool may_overlap(int array) const {
    const auto inputs = static_cast<int>(scheduled_.kernel.inputs.size());
    for (int input = 0; input < inputs; ++input) {
      if ((array == input || array == inputs) && can_overwrite(scheduled_, input)) return true;
    }
    return false;
  }

  std::string write_rows() {
    const std::int64_t rows = pass_.rows.units(kernel_.extents);
    const int span = pass_.team * pass_.team_stride;
    const bool overruns = rows % (pass_.block_threads / pass_.team) != 0;
    std::string head;
    std::string live;
    if (pass_.team == 1) {
      head = fmt::format(
          "const Count row = Count(blockIdx.x) * {}U + threadIdx.x;\nif (row >= {}U) return;\n",
          pass_.block_threads, rows);
    } else {
      std::string row = fmt::format("Count(blockIdx.x) * {}U + threadIdx.x / {}U",
                                    pass_.block_threads / pass_.team, span);
      std::string member = "threadIdx.x";
      if (pass_.team_stride > 1) {
        row += fmt::format(" * {0}U + threadIdx.x % {0}U", pass_.team_stride);
        member += fmt::format(" / {}U", pass_.team_stride);
      }
      if (overruns) {
        live = "live";
        head = fmt::format("const bool live = {} < {}U;\n", row, rows);
        row = fmt::format("tn::at_most<Count>({}, {}U)", row, rows - 1);
      }
      head += fmt::format("[[maybe_unused]] const Count row = {};\n", row);
      head += fmt::format("const unsigned member = {} % {}U;\n", member, pass_.team);
    }
    if (pass_.part_loop >= 0)
      head += fmt::format("const Index i{} = Index(blockIdx.y);\n", pass_.part_loop);
    if (const std::size_t bytes = exchanged_bytes(); span > warp_threads && bytes > 0) {
      head += fmt::format("__shared__ tn::Pack<tn::u8, {}> exchange[{}];\n", bytes,
                          pass_.block_threads);
    }
    values_.open(pass_.rows, "row");
    declare_kept();
    for (const Sweep& sweep : pass_.sweeps) write_sweep(sweep, live);
    return head + values_.close();
  }

  std::size_t exchanged_bytes() const {
    std::size_t bytes = 0;
    for (const Sweep& sweep : pass_.sweeps) {
      for (const ValueId id : sweep.reductions)
        bytes = std::max(bytes, itemsize(kernel_.values[id].dtype));
    }
    return bytes;
  }

  void declare_kept() {
    const auto sweep = std::ranges::find_if(pass_.sweeps, &Sweep::keeps);
    for (const ValueId id : pass_.kept) {
      const KernelValue& value = kernel_.values[id];
      const int lanes = values_.lanes_of(value.loops) *
                        (has(value.loops, sweep->walk.loops[0]) ? sweep->walk.lanes : 1);
      values_.write(fmt::format("{} kept{}[{}]{};\n", value_type(value.dtype), id,
                                pass_.trips(*sweep), lanes > 1 ? fmt::format("[{}]", lanes) : ""));
    }
  }

  void write_sweep(const Sweep& sweep, const std::string& row_is_live) {
    const auto store = [&](const std::string& live) {
      for (const int output : sweep.outputs) {
        const bool is_partial =
            pass_.part_loop >= 0 && has(kernel_.outputs[output].index.loops(), pass_.part_loop);
        const bool repeated = pass_.parts > 1 && !sweep.divided && !is_partial;
        values_.store(output, both(both(row_is_live, live), repeated ? "blockIdx.y == 0" : ""));
      }
    };
    if (sweep.walk.loops.empty()) {
      store(pass_.team > 1 ? "member == 0" : "");
      return;
    }
    Share share{pass_.team > 1 ? "member" : "", pass_.team, sweep.keeps};
    if (sweep.divided) {
      share.first =
          fmt::format("blockIdx.y * {}U{}", pass_.team, pass_.team > 1 ? " + member" : "");
      share.stride *= pass_.parts;
    }
    values_.loop(sweep.walk, share, sweep.reductions, store);
    for (const ValueId id : sweep.reductions) {
      if (pass_.team > 1) write_team_total(id);
    }
  }

  void write_team_total(ValueId id) {
    const KernelValue& value = kernel_.values[id];
    const std::string combined =
        apply(combiner(value.op), value.dtype, std::array<std::string, 2>{"a", "b"});
    values_.write(each_lane(
        values_.lanes_of(value.loops),
        fmt::format("{0} = tn::team_total<{1}, {2}>({0}, []({3} a, {3} b) {{ return {4}; }}, {5});",
                    values_.element(id), pass_.team, pass_.team_stride, value_type(value.dtype),
                    combined,
                    pass_.team * pass_.team_stride > warp_threads ? "exchange" : "nullptr")));
  }

  std::string write_tile(const Tile& tile) {
    const std::int64_t reads = ceiling(kernel_.extents[tile.read_loop].value(), tile.read_extent);
    const std::int64_t writes =
        ceiling(kernel_.extents[tile.write_loop].value(), tile.write_extent);
    std::string head = fmt::format(
        "const Index first_written = Index(blockIdx.x % {0}U) * {1};\n"
        "const Index first_read = Index(blockIdx.x / {0}U % {2}U) * {3};\n"
        "[[maybe_unused]] const Count row = blockIdx.x / {4}U;\n",
        writes, tile.write_extent, reads, tile.read_extent, reads * writes);
    for (const ValueId id : tile.staged) {
      head += fmt::format("__shared__ {} tile{}[{}][{}];\n", value_type(kernel_.values[id].dtype),
                          id, tile.write_extent, tile.pitch());
    }
    values_.open(pass_.rows, "row");
    over_tile(tile, true, [&](const std::string& live) {
      for (const ValueId id : tile.staged) {
        const std::string value = values_.element(id);
        values_.write(fmt::format("if ({}) tile{}[written][read] = {};\n", live, id, value));
      }
    });
    values_.write("__syncthreads();\n");
    over_tile(tile, false, [&](const std::string& live) {
      for (const ValueId id : tile.staged)
        values_.provide(id, fmt::format("tile{}[written][read]", id));
      for (int output = 0; output < std::ssize(kernel_.outputs); ++output)
        values_.store(output, live);
    });
    return head + values_.close();
  }

  /// Runs the block's threads over the tile, with neighbours along the loop that is read or
  /// written.
  template <class Body>
  void over_tile(const Tile& tile, bool reading, const Body& body) {
    const int count = tile.read_extent * tile.write_extent;
    const int inner = reading ? tile.read_extent : tile.write_extent;
    values_.open(only(tile.read_loop) | only(tile.write_loop));
    values_.write(
        fmt::format("const unsigned place = trip * {}U + threadIdx.x;\n", pass_.block_threads));
    std::string live = fmt::format("place < {}U", count);
    const auto define = [&](std::string_view name, int loop, int extent, bool is_inner) {
      const std::int64_t last = kernel_.extents[loop].value() - 1;
      std::string offset = fmt::format("int(tn::at_most(place, {}U) {} {}U)", count - 1,
                                       is_inner ? '%' : '/', inner);
      if (kernel_.extents[loop].value() % extent != 0) {
        live += fmt::format(" && first_{} + {} <= {}", name, offset, last);
        offset = fmt::format("int(tn::at_most<Index>({}, {} - first_{}))", offset, last, name);
      }
      values_.write(fmt::format("const int {0} = {1};\nconst Index i{2} = first_{0} + {0};\n", name,
                                offset, loop));
    };
    define("read", tile.read_loop, tile.read_extent, reading);
    define("written", tile.write_loop, tile.write_extent, !reading);
    values_.write(fmt::format("const bool live = {};\n", live));
    body("live");
    const std::string text = values_.close();
    values_.write("#pragma unroll\n" +
                  braced(fmt::format("for (unsigned trip = 0; trip < {}U; ++trip)",
                                     ceiling(count, pass_.block_threads)),
                         text));
  }

  const GpuKernel& scheduled_;
  const Pass& pass_;
  const Kernel& kernel_;
  ValueWriter values_;
};

}  // namespace

Work fused_work(const GpuKernel& scheduled) {
  Work work{.workspace_bytes = scheduled.workspace_bytes};
  for (const Pass& pass : scheduled.passes) {
    work.commands.emplace_back(
        PassWriter(scheduled, pass).run(fmt::format("fusion_{}", work.commands.size())));
  }
  return work;
}

FusedKernel fused_kernel(const GpuKernel& scheduled) {
  KernelVariant only{.workspace_bytes = scheduled.workspace_bytes};
  const Work work = fused_work(scheduled);
  for (const Command& command : work.commands) {
    const auto& [code, grid, block, pointers, parameters] = std::get<Launch>(command);
    ensure(parameters.empty(), "a kernel for static sizes takes no numbers");
    SizedLaunch launch{.code = code, .grid = {grid[0], grid[1], grid[2]}, .block = block};
    for (const auto& [buffer, offset] : pointers) launch.pointers.push_back({buffer, offset});
    only.launches.push_back(std::move(launch));
  }
  return {{std::move(only)}};
}

}  // namespace tenfold::gpu
