#include <fmt/core.h>

#include <array>
#include <string>

#include "codegen/src/cuda/library/kernel_text.h"
#include "codegen/src/cuda/library/primitives.h"
#include "codegen/src/cuda/spelling.h"

// A line is cut into chunks, each for one team of threads. If there are several, a first launch
// finds their totals, those are scanned in the same way, and a last launch starts each chunk from
// the total of the ones before it. The order of operations follows from the shape and strides
// alone.

namespace tenfold::gpu::library {
namespace {

/// The steps that a team takes one after another, which bound the growth of rounding errors.
constexpr std::int64_t steps = 32;

// The nest's arrays are the factors, the terms and the result. A Span takes y to factor y + term;
// only a Recurrence has a use for its factor.
constexpr std::string_view scan_text = R"(
struct Span {
  T factor, term;
};

struct Parameters {
  Index length, teams, wants_totals, along[3];
  Divisor chunks, lines_abreast;
  Nest<3> lines;
};

__device__ __forceinline__ Span join(Span first, Span second) {
  return {join_factors(first.factor, second.factor), join_terms(first.term, second.factor, second.term)};
}

__device__ __forceinline__ void run(const T* factors, const T* terms, T* result, T* chunk_factors,
                                    T* chunk_terms, const Parameters& p) {
  const int lane = threadIdx.x % team;
  const Index number = Index(blockIdx.x) * (threads / team) + Index(threadIdx.x / team);
  Index line = lesser(number, p.teams - 1), starts[3][1];
  const Index abreast = take_digit(line, p.lines_abreast);
  const Index chunk = take_digit(line, p.chunks);
  line = line * p.lines_abreast.value + abreast;
  locate(p.lines, line, starts);
  const Index slot = line * p.chunks.value + chunk, first = chunk * (team * steps);
  const bool writes = number < p.teams && !p.wants_totals;

  bool has_total = chunk > 0 && !p.wants_totals;
  Span total = {};
  if (has_total) total.term = chunk_terms[slot - 1];
  // Loads are issued a few steps ahead, so that they are in flight together.
  for (int step = 0; step < steps && first + step * team < p.length; step += ahead) {
    Span loaded[ahead];
#pragma unroll
    for (int u = 0; u < ahead; ++u) {
      const Index i = lesser(first + (step + u) * team + lane, p.length - 1);
      loaded[u] = {factors[starts[0][0] + i * p.along[0]], terms[starts[1][0] + i * p.along[1]]};
    }
#pragma unroll
    for (int u = 0; u < ahead; ++u) {
      Span own = loaded[u], group = own;
#pragma unroll
      for (int mask = 1; mask < team; mask *= 2) {
        const Span other = {shuffle_xor(group.factor, mask), shuffle_xor(group.term, mask)};
        if (lane & mask) own = join(other, own);
        group = lane & mask ? join(other, group) : join(group, other);
      }
      if (has_total) own = join(total, own);
      total = has_total ? join(total, group) : group;
      has_total = true;
      const Index i = first + (step + u) * team + lane;
      if (writes && i < p.length) result[starts[2][0] + i * p.along[2]] = own.term;
    }
  }
  if (p.wants_totals && number < p.teams && lane == 0) {
    if (has_factors) chunk_factors[slot] = total.factor;
    chunk_terms[slot] = total.term;
  }
}
)";

struct Lines {
  Op op;
  DType dtype;
  std::array<Place, 3> arrays;
  Loop along;
  LoopNest across;
};

KernelText write(Op op, DType dtype, int team) {
  const auto both = [&](Op primitive, const std::string& a, const std::string& b) {
    return apply(primitive, dtype, std::array{a, b});
  };
  const bool has_factors = op == Op::Recurrence;
  const std::string term = has_factors
                               ? both(Op::Add, both(Op::ChainMultiply, "factor", "before"), "term")
                               : both(op == Op::CumSum ? Op::Add : Op::Multiply, "before", "term");
  return KernelText(block_threads, 5)
      .constant("team", team)
      .constant("steps", steps)
      .constant("ahead", 4)
      .constant("has_factors", has_factors ? 1 : 0)
      .type("T", stored_type(dtype))
      .add(fmt::format(
          "\n__device__ __forceinline__ T join_factors(T before, T factor) {{ return {}; }}\n"
          "__device__ __forceinline__ T join_terms(T before, T factor, T term) {{ return {}; }}\n",
          has_factors ? both(Op::ChainMultiply, "factor", "before") : "T{}", term))
      .add(scan_text);
}

void add_lines(WorkBuilder& work, const Lines& lines) {
  const std::int64_t length = lines.along.extent;
  const std::int64_t count = count_of(lines.across);
  // A warp shares a line whose results are neighbours, and otherwise takes neighbouring lines.
  const int team = lines.along.strides[2] == 1 && length > warp_threads / 4 ? warp_threads : 1;
  const std::int64_t chunks = ceil_divide(length, team * steps);
  LoopNest whole = lines.across;
  whole.push_back(lines.along);
  const Indexing indexing = choose_indexing(work.machine(), {&whole});
  const CodeRef code = code_for({info(lines.op).name, name(lines.dtype), team > 1 ? "warps" : ""},
                                indexing, [&] { return write(lines.op, lines.dtype, team); });
  const auto launch = [&](bool wants_totals, Place factors, Place terms) {
    Parameters parameters(indexing);
    parameters.index(length).index(count * chunks).index(wants_totals ? 1 : 0);
    for (int array = 0; array < 3; ++array) parameters.index(lines.along.strides[array]);
    parameters.divisor(chunks).divisor(team > 1 ? 1 : count).nest(lines.across, {0, 1, 2});
    work.launch(code, ceil_divide(count * chunks, block_threads / team), block_threads,
                {lines.arrays[0], lines.arrays[1], lines.arrays[2], factors, terms}, parameters);
  };
  if (chunks == 1) return launch(false, lines.arrays[2], lines.arrays[2]);

  const std::int64_t bytes = count * chunks * static_cast<std::int64_t>(itemsize(lines.dtype));
  const Place terms = work.reserve(bytes);
  const Place factors = lines.op == Op::Recurrence ? work.reserve(bytes) : terms;
  const Place scanned = work.reserve(bytes);
  launch(true, factors, terms);
  add_lines(work, {lines.op,
                   lines.dtype,
                   {factors, terms, scanned},
                   {chunks, {1, 1, 1}},
                   {{count, {chunks, chunks, chunks}}}});
  launch(false, scanned, scanned);
}

}  // namespace

void add_scan(WorkBuilder& work, const PrimitiveUse& use) {
  const int axis = std::get<AxesAttributes>(use.attributes).axes[0];
  const int last = static_cast<int>(use.operands.size()) - 1;
  const auto loop_of = [&](int any) {
    return Loop{use.result.extent(any),
                {stride_of(use.operands[0], any), stride_of(use.operands[last], any),
                 stride_of(use.result, any)}};
  };
  LoopNest across;
  for (int other = use.result.rank() - 1; other >= 0; --other) {
    if (other != axis) across.push_back(loop_of(other));
  }
  merge_loops(across);
  add_lines(
      work,
      {use.op, use.result.dtype, {Place{0}, Place{last}, Place{last + 1}}, loop_of(axis), across});
}

}  // namespace tenfold::gpu::library
