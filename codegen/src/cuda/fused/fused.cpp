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
      : scheduled_(scheduled),
        pass_(pass),
        kernel_(pass.kernel),
        values_(pass, scheduled, sizes_) {}

  SizedLaunch run(const std::string& entry) && {
    std::string body = pass_.tile ? write_tile(*pass_.tile) : write_rows();
    SizedLaunch launch{.runs = pass_.runs,
                       .grid = {pass_.blocks(), pass_.parts},
                       .threads = pass_.block_threads,
                       .numbers = sizes_.numbers(),
                       .divisors = sizes_.divisors()};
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
    const std::string sizes = sizes_.definition(entry + "_sizes");
    if (!sizes.empty()) parameters += fmt::format(",\n    const {}_sizes sizes", entry);
    const std::string header =
        fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}({})", launch_bounds(),
                    entry, parameters);
    launch.code = std::make_shared<const Code>(Code{entry, sizes + braced(header, body)});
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

  /// True if a thread runs a reduction of symbolic length by itself.
  bool has_sized_inner_loop() const {
    for (ValueId id = 0; id < kernel_.size(); ++id) {
      const auto reduces_it = [&](const Sweep& sweep) {
        return std::ranges::count(sweep.reductions, id) != 0;
      };
      if (!Walk{members(kernel_.values[id].reduced)}.units(kernel_.extents).is_static() &&
          std::ranges::none_of(pass_.sweeps, reduces_it)) {
        return true;
      }
    }
    return false;
  }

  /// Unless it is told how many blocks must fit on a multiprocessor, ptxas spills the registers of
  /// loops of unknown length, to fit more. A long kernel may have 128 of them, and any other 64.
  std::string launch_bounds() const {
    const int threads = pass_.most_threads();
    const auto is_sized = [&](const Sweep& sweep) {
      return !sweep.walk.loops.empty() && !pass_.trips(sweep).is_static();
    };
    const bool nests = has_sized_inner_loop();
    if (!nests && std::ranges::none_of(pass_.sweeps, is_sized)) return std::to_string(threads);
    const bool is_long = nests || kernel_.size() > 64 || pass_.kept.size() > 2 ||
                         std::ranges::count(kernel_.values, complex128, &KernelValue::dtype) > 0;
    return fmt::format("{}, {}", threads, (is_long ? 1 : 2) * largest_block / threads);
  }

  Dim team_span() const { return pass_.team * pass_.team_stride; }
  bool may_span_warps() const { return !surely_at_most(team_span(), warp_threads); }

  /// Defines `row`, and `member` if there is a team. Gives the condition that the row is in range.
  std::string write_position(std::string& head) {
    const Dim rows = pass_.rows.units(kernel_.extents);
    const std::string row_count = sizes_.count(rows);
    const Dim block_rows = pass_.block_threads / pass_.team;
    std::string row = fmt::format("Count(blockIdx.x) * {} + ", sizes_.count(block_rows));
    if (pass_.team == 1) {
      head +=
          fmt::format("const Count row = {}threadIdx.x;\nif (row >= {}) return;\n", row, row_count);
      return "";
    }
    row += sizes_.quotient("threadIdx.x", team_span());
    std::string member = "threadIdx.x";
    if (pass_.team_stride != 1) {
      row += " * " + sizes_.count(pass_.team_stride);
      row += " + " + sizes_.remainder("threadIdx.x", pass_.team_stride);
      member = sizes_.quotient(member, pass_.team_stride);
    }
    const bool overruns = rows % block_rows != 0;
    if (overruns) {
      head += fmt::format("const bool live = {} < {};\n", row, row_count);
      row = fmt::format("tn::at_most<Count>({}, {})", row, sizes_.count(rows - 1));
    }
    head += fmt::format("[[maybe_unused]] const Count row = {};\n", row);
    head += fmt::format("const unsigned member = {};\n", sizes_.remainder(member, pass_.team));
    return overruns ? "live" : "";
  }

  std::string write_rows() {
    std::string head;
    const std::string live = write_position(head);
    if (pass_.part_loop >= 0)
      head += fmt::format("const Index i{} = Index(blockIdx.y);\n", pass_.part_loop);
    if (const std::size_t bytes = exchanged_bytes(); may_span_warps() && bytes > 0) {
      head += fmt::format("__shared__ tn::Pack<tn::u8, {}> exchange[{}];\n", bytes,
                          pass_.most_threads());
    }
    if (!has_packs_at_some_sizes()) return head + write_row(live, false);
    const std::string in_packs = write_row(live, true);
    std::string condition = std::ranges::count(values_.packed_arrays(), true) == 0 ? "" : "aligned";
    Dim obstacles = 0;
    for (const Dim size : values_.assumptions()) obstacles = obstacles + size;
    condition = both(condition, sizes_.index(obstacles, "tn::i64") + " == 0");
    head += braced("if (" + condition + ")", in_packs);
    return head + braced("else", write_row(live, false));
  }

  /// True if a row is worth writing twice: for the sizes that give whole packs, and for any.
  bool has_packs_at_some_sizes() const {
    const bool has_loops = std::ranges::any_of(
        pass_.sweeps, [](const Sweep& sweep) { return !sweep.walk.loops.empty(); });
    const auto depends_on_sizes = [&](const Walk& walk) {
      return walk.has_packs &&
             (walk.lane_step != 1 ||
              (has_loops && !(kernel_.extents[walk.loops[0]] % walk.lanes).is_static()));
    };
    return depends_on_sizes(pass_.rows) ||
           std::ranges::any_of(pass_.sweeps, depends_on_sizes, &Sweep::walk);
  }

  std::string write_row(const std::string& live, bool assumes_whole_packs) {
    values_.assume_whole_packs(assumes_whole_packs);
    values_.open(pass_.rows, "row");
    declare_kept();
    for (const Sweep& sweep : pass_.sweeps) write_sweep(sweep, live);
    return values_.close();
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
                                pass_.unrolled_trips(*sweep),
                                lanes > 1 ? fmt::format("[{}]", lanes) : ""));
    }
  }

  void write_sweep(const Sweep& sweep, const std::string& row_is_live) {
    const auto store = [&](const std::string& live) {
      for (const int output : sweep.outputs) {
        const bool is_partial =
            pass_.part_loop >= 0 && has(kernel_.outputs[output].index.loops(), pass_.part_loop);
        const bool repeated = pass_.parts != 1 && !sweep.divided && !is_partial;
        values_.store(output, both(both(row_is_live, live), repeated ? "blockIdx.y == 0" : ""));
      }
    };
    if (sweep.walk.loops.empty()) {
      store(pass_.team != 1 ? "member == 0" : "");
      return;
    }
    Share share{pass_.team != 1 ? "member" : "", pass_.team,
                sweep.keeps ? pass_.unrolled_trips(sweep) : 0};
    if (sweep.divided) {
      share.first = fmt::format("blockIdx.y * {}{}", sizes_.count(pass_.team),
                                pass_.team != 1 ? " + member" : "");
      share.stride = share.stride * pass_.parts;
    }
    values_.loop(sweep.walk, share, sweep.reductions, store);
    for (const ValueId id : sweep.reductions) {
      if (pass_.team != 1) write_team_total(id);
    }
  }

  void write_team_total(ValueId id) {
    const KernelValue& value = kernel_.values[id];
    const std::string combined =
        apply(combiner(value.op), value.dtype, std::array<std::string, 2>{"a", "b"});
    const std::string total = values_.element(id);
    const std::string arguments =
        fmt::format("{0}, []({1} a, {1} b) {{ return {2}; }}, {3}", total, value_type(value.dtype),
                    combined, may_span_warps() ? "exchange" : "nullptr");
    std::string call =
        fmt::format("tn::team_total<{}, {}>({})", pass_.team, pass_.team_stride, arguments);
    if (!team_span().is_static()) {
      const std::string stride = sizes_.count(pass_.team_stride, "unsigned");
      call = fmt::format("tn::sized_team_total({}, {}, {})", arguments, stride,
                         sizes_.count(team_span(), "unsigned"));
    }
    values_.write(each_lane(values_.lanes_of(value.loops), fmt::format("{} = {};", total, call)));
  }

  std::string write_tile(const Tile& tile) {
    const Dim reads = ceiling(kernel_.extents[tile.read_loop], tile.read_extent);
    const Dim writes = ceiling(kernel_.extents[tile.write_loop], tile.write_extent);
    std::string head = fmt::format("const Index first_written = Index({}) * {};\n",
                                   sizes_.remainder("blockIdx.x", writes), tile.write_extent);
    head += fmt::format("const Index first_read = Index({}) * {};\n",
                        sizes_.remainder(sizes_.quotient("blockIdx.x", writes), reads),
                        tile.read_extent);
    head += fmt::format("[[maybe_unused]] const Count row = {};\n",
                        sizes_.quotient("blockIdx.x", reads * writes));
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
      std::string offset = fmt::format("int(tn::at_most(place, {}U) {} {}U)", count - 1,
                                       is_inner ? '%' : '/', inner);
      if (kernel_.extents[loop] % extent != 0) {
        const std::string last = sizes_.index(kernel_.extents[loop] - 1);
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
  SizeParameters sizes_;
  ValueWriter values_;
};

}  // namespace

FusedKernel fused_kernel(const GpuKernel& scheduled) {
  FusedKernel kernel{.derived = scheduled.derived, .workspace_bytes = scheduled.workspace_bytes};
  for (const Pass& pass : scheduled.passes) {
    kernel.launches.push_back(
        PassWriter(scheduled, pass).run(fmt::format("fusion_{}", kernel.launches.size())));
  }
  return kernel;
}

}  // namespace tenfold::gpu
