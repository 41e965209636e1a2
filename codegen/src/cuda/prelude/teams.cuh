// What fused kernels use to load, store and reduce.

namespace tn {

// piece: at_most
template <class T>
__device__ __forceinline__ T at_most(T x, T limit) {
  return x < limit ? x : limit;
}

// piece: at_least
template <class T>
__device__ __forceinline__ T at_least(T x, T limit) {
  return x > limit ? x : limit;
}

// piece: TN_EACH_LANE
#define TN_EACH_LANE(lanes) _Pragma("unroll") for (int l = 0; l < (lanes); ++l)

// piece: Reciprocal
// A divisor that the host has prepared, since a GPU has no instruction that divides integers.
struct Reciprocal {
  u64 divisor, shift, narrow_multiplier, wide_multiplier;
};

// piece: whole_times
// For an unsigned `n` whose top bit is 0.
template <class T>
__device__ __forceinline__ T whole_times(T n, const Reciprocal& by) {
  if constexpr (sizeof(T) == 4) {
    return (__umulhi(n, u32(by.narrow_multiplier)) + n) >> u32(by.shift);
  } else {
    return (__umul64hi(n, by.wide_multiplier) + n) >> u32(by.shift);
  }
}

// piece: left_over
template <class T>
__device__ __forceinline__ T left_over(T n, const Reciprocal& by) {
  return n - whole_times(n, by) * T(by.divisor);
}

// piece: trips_of_levels
// A sum has three levels of runs, each of 32 terms, or of more if there are too many trips for
// that.
template <class T>
__device__ __forceinline__ int trips_of_levels(int levels, T trips) {
  return 1 << levels * (trips <= 1 << 15 ? 5 : trips <= 1 << 21 ? 7 : 10);
}

// piece: load_lanes
// Lanes from `count` on repeat the last element that there is.
template <class T, int N, class Stored>
__device__ __forceinline__ void load_lanes(T (&lanes)[N], const Stored* from, int count,
                                           bool aligned) {
  Pack<Stored, N> pack;
  if (aligned && count >= N) {
    pack = *reinterpret_cast<const Pack<Stored, N>*>(from);
  } else {
    TN_EACH_LANE(N) pack.at[l] = from[at_most(l, count - 1)];
  }
  TN_EACH_LANE(N) lanes[l] = value(pack.at[l]);
}

// piece: store_lanes
template <class Stored, int N>
__device__ __forceinline__ void store_lanes(Stored* to, Pack<Stored, N> pack, int count,
                                            bool aligned) {
  if (aligned && count >= N) {
    *reinterpret_cast<Pack<Stored, N>*>(to) = pack;
  } else {
    TN_EACH_LANE(N) {
      if (l < count) to[l] = pack.at[l];
    }
  }
}

// piece: team_total
// Gives each of `Team` threads, which are `Stride` apart, the combination of their `x`. The whole
// block must call it. A team that spans warps needs an element of `exchange` for each thread.
template <unsigned Team, unsigned Stride, class T, class Combine>
__device__ __forceinline__ T team_total(T x, Combine combine, void* exchange) {
  constexpr unsigned span = Team * Stride;
#pragma unroll
  for (unsigned mask = Stride; mask < span && mask < 32; mask *= 2) {
    x = combine(x, shuffle_xor(x, mask));
  }
  if constexpr (span > 32) {
    T* const shared = static_cast<T*>(exchange);
    shared[threadIdx.x] = x;
    __syncthreads();
    const unsigned first = threadIdx.x / span * span + threadIdx.x % 32;
    x = shared[first];
#pragma unroll
    for (unsigned warp = 1; warp < span / 32; ++warp) x = combine(x, shared[first + 32 * warp]);
    __syncthreads();
  }
  return x;
}

// piece: sized_team_total
// The same for a team whose shape the host has chosen. `span` is its threads times their stride.
template <class T, class Combine>
__device__ __forceinline__ T sized_team_total(T x, Combine combine, void* exchange, unsigned stride,
                                              unsigned span) {
#pragma unroll
  for (unsigned mask = 1; mask < 32; mask *= 2) {
    if (mask >= stride && mask < span) x = combine(x, shuffle_xor(x, mask));
  }
  if (span <= 32) return x;
  T* const shared = static_cast<T*>(exchange);
  const unsigned first = threadIdx.x & ~(span - 1), lane = threadIdx.x % 32;
  if (stride == 1) {
    if (lane == 0) shared[threadIdx.x / 32] = x;
    __syncthreads();
    x = shared[first / 32 + (lane & (span / 32 - 1))];
#pragma unroll
    for (unsigned mask = 1; mask < 32; mask *= 2) {
      if (32 * mask < span) x = combine(x, shuffle_xor(x, mask));
    }
  } else {
    shared[threadIdx.x] = x;
    __syncthreads();
    x = shared[first + lane];
#pragma unroll 1
    for (unsigned warp = 32; warp < span; warp += 32) x = combine(x, shared[first + warp + lane]);
  }
  __syncthreads();
  return x;
}

}  // namespace tn
