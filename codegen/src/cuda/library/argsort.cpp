#include <bit>
#include <cstdint>
#include <utility>

#include "codegen/src/cuda/library/kernel_text.h"
#include "codegen/src/cuda/library/primitives.h"
#include "codegen/src/cuda/spelling.h"

// A merge sort: an element's place in two merged runs is its place in its own, plus the elements of
// the other that come before it. Rows are padded to `span` with the greatest key, so that a tile
// holds whole rows or a part of one. The padding stays last, as the sort is stable.

namespace tenfold::gpu::library {
namespace {

constexpr std::int64_t tile = 1024;

constexpr std::string_view ranking_text = R"(
constexpr int each = tile / threads;

struct Parameters {
  Index length, step, wanted, descending, width;
  Divisor span;
  Nest<1> rows;
};

__device__ __forceinline__ Index count_before(const Key* run, Index count, Key key, bool counts_equal) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + (count - low) / 2;
    if (counts_equal ? run[middle] <= key : run[middle] < key) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// Runs of `width` elements go to the next launch, unless they are whole rows.
__device__ __forceinline__ void put(Key key, Index position, Index slot, Index width, Key* keys,
                                    Index* positions, i64* result, const Parameters& p) {
  if (width < p.span.value) {
    keys[slot] = key;
    positions[slot] = position;
    return;
  }
  const Index place = take_digit(slot, p.span);
  if (slot < p.rows.count && place < p.wanted) result[slot * p.wanted + place] = position;
}
)";

constexpr std::string_view tile_text = R"(
constexpr Key top_bit = Key(1) << (8 * sizeof(Key) - 1);

// An unsigned integer in the element's order, where all NaNs are equal and so are the zeros.
template <class Float>
__device__ __forceinline__ Key key_of(Float x) {
  const Key bits = x == 0 ? 0 : to_bits(x);
  return x != x ? ~Key(0) : bits & top_bit ? ~bits : bits | top_bit;
}
__device__ __forceinline__ Key key_of(u8 x) { return x != 0; }
__device__ __forceinline__ Key key_of(i32 x) { return Key(x) ^ top_bit; }
__device__ __forceinline__ Key key_of(i64 x) { return Key(x) ^ top_bit; }

__device__ __forceinline__ void run(const T* x, Key* sorted_keys, Index* sorted_positions,
                                    i64* result, const Parameters& p) {
  __shared__ Key runs[tile];
  Index rows[each], positions[each], starts[1][each];
  Key keys[each];
  int places[each];
  own_positions(rows);
#pragma unroll
  for (int u = 0; u < each; ++u) positions[u] = take_digit(rows[u], p.span);
  locate(p.rows, rows, starts);
#pragma unroll
  for (int u = 0; u < each; ++u) {
    const Key key = key_of(x[starts[0][u] + lesser(positions[u], p.length - 1) * p.step]);
    keys[u] = positions[u] >= p.length ? ~Key(0) : p.descending ? ~key : key;
    places[u] = u * threads + threadIdx.x;
  }
  for (int width = 1; width < tile && width < p.span.value; width *= 2) {
#pragma unroll
    for (int u = 0; u < each; ++u) runs[places[u]] = keys[u];
    __syncthreads();
#pragma unroll
    for (int u = 0; u < each; ++u) {
      const int own = places[u] & -width, other = own ^ width;
      places[u] = (places[u] & ~width) + int(count_before(runs + other, width, keys[u], other < own));
    }
    __syncthreads();
  }
#pragma unroll
  for (int u = 0; u < each; ++u) {
    put(keys[u], positions[u], Index(blockIdx.x) * tile + places[u], tile, sorted_keys, sorted_positions, result, p);
  }
}
)";

constexpr std::string_view merge_text = R"(
__device__ __forceinline__ void run(const Key* keys, const Index* positions, Key* merged_keys,
                                    Index* merged_positions, i64* result, const Parameters& p) {
  const Index slot = Index(blockIdx.x) * threads + Index(threadIdx.x);
  Index row = slot;
  const Index place = take_digit(row, p.span);
  const Index start = slot - place, own = place & -p.width, other = lesser(own ^ p.width, p.span.value);
  const Index before = count_before(keys + start + other, lesser(p.width, p.span.value - other), keys[slot], other < own);
  put(keys[slot], positions[slot], start + (place & ~p.width) + before, 2 * p.width, merged_keys, merged_positions, result, p);
}
)";

}  // namespace

void add_argsort(WorkBuilder& work, const PrimitiveUse& use) {
  const ArrayRef& x = use.operands[0];
  const int last = x.rank() - 1;
  const std::int64_t length = x.extent(last);
  const std::int64_t span =
      length > tile ? ceil_divide(length, tile) * tile
                    : static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(length)));
  LoopNest rows;
  for (int axis = last - 1; axis >= 0; --axis)
    rows.push_back({x.extent(axis), {stride_of(x, axis)}});
  merge_loops(rows);
  LoopNest whole = rows;
  whole.push_back({length, {stride_of(x, last)}});
  const std::int64_t slots = count_of(rows) * span;
  const Indexing indexing = choose_indexing(work.machine(), {&whole}, 2 * slots);

  const bool is_wide = itemsize(x.dtype) == 8;
  const std::string_view key = is_wide ? "u64" : "u32";
  const auto text = [&](int pointers) {
    return KernelText(block_threads, pointers)
        .constant("tile", tile)
        .type("Key", key)
        .add(ranking_text);
  };
  const auto parameters = [&](std::int64_t width) {
    return Parameters(indexing)
        .index(length)
        .index(stride_of(x, last))
        .index(use.result.extent(last))
        .index(std::get<SortAttributes>(use.attributes).descending ? 1 : 0)
        .index(width)
        .divisor(span)
        .nest(rows, {0});
  };
  const Place result = {1};
  const auto reserve_runs = [&](bool is_needed) {
    if (!is_needed) return std::pair(result, result);
    const Place keys = work.reserve(slots * (is_wide ? 8 : 4));
    return std::pair(keys, work.reserve(slots * (indexing == Indexing::Wide ? 8 : 4)));
  };

  auto runs = reserve_runs(span > tile);
  Parameters first = parameters(0);
  work.launch(code_for({"argsort", name(x.dtype)}, indexing,
                       [&] { return text(4).type("T", stored_type(x.dtype)).add(tile_text); }),
              ceil_divide(slots, tile), block_threads, {{0}, runs.first, runs.second, result},
              first);
  auto spare = reserve_runs(span > 2 * tile);
  for (std::int64_t width = tile; width < span; width *= 2) {
    Parameters next = parameters(width);
    work.launch(code_for({"argsort_merge", key}, indexing, [&] { return text(5).add(merge_text); }),
                slots / block_threads, block_threads,
                {runs.first, runs.second, spare.first, spare.second, result}, next);
    std::swap(runs, spare);
  }
}

}  // namespace tenfold::gpu::library
