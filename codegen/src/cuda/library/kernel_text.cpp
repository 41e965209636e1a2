#include "codegen/src/cuda/library/kernel_text.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "runtime/src/core/lru_cache.h"

namespace tenfold::gpu::library {
namespace {

constexpr std::string_view nests_and_packs = R"(
// A pointer of the launch.
struct Address {
  void* at;
  template <class T>
  __device__ __forceinline__ operator T*() const { return static_cast<T*>(at); }
};

__device__ __forceinline__ Index lesser(Index a, Index b) { return a < b ? a : b; }

struct Divisor {
  Index value, multiplier, shift;
};

// For an `n` that is not negative. A GPU has no instruction that divides integers.
__device__ __forceinline__ Index quotient(Index n, const Divisor& divisor) {
  if (sizeof(Index) == 8) return Index(u64(n) / u64(divisor.value));
  return Index((__umulhi(u32(n), u32(divisor.multiplier)) + u32(n)) >> divisor.shift);
}

// Divides `n`, and gives the remainder.
__device__ __forceinline__ Index take_digit(Index& n, const Divisor& divisor) {
  const Index whole = n;
  n = quotient(whole, divisor);
  return whole - n * divisor.value;
}

// Loops that walk several arrays together, innermost first. The last needs no extent.
template <int Arrays, int Capacity = capacity>
struct Nest {
  Index count, inner_loops, outer_strides[Arrays];
  struct {
    Divisor extent;
    Index strides[Arrays];
  } inner[Capacity - 1];
};

// The offsets of some positions in each array. A position past the end stands for the last, so it
// may be loaded from.
template <int Arrays, int Capacity, int Count>
__device__ __forceinline__ void locate(const Nest<Arrays, Capacity>& nest,
                                       const Index (&positions)[Count],
                                       Index (&offsets)[Arrays][Count]) {
  Index rest[Count];
#pragma unroll
  for (int u = 0; u < Count; ++u) {
    rest[u] = lesser(positions[u], nest.count - 1);
#pragma unroll
    for (int a = 0; a < Arrays; ++a) offsets[a][u] = 0;
  }
#pragma unroll 1
  for (int loop = 0; loop < nest.inner_loops; ++loop) {
#pragma unroll
    for (int u = 0; u < Count; ++u) {
      const Index digit = take_digit(rest[u], nest.inner[loop].extent);
#pragma unroll
      for (int a = 0; a < Arrays; ++a) offsets[a][u] += digit * nest.inner[loop].strides[a];
    }
  }
#pragma unroll
  for (int u = 0; u < Count; ++u) {
#pragma unroll
    for (int a = 0; a < Arrays; ++a) offsets[a][u] += rest[u] * nest.outer_strides[a];
  }
}

template <int Arrays, int Capacity>
__device__ __forceinline__ void locate(const Nest<Arrays, Capacity>& nest, Index position,
                                       Index (&offsets)[Arrays][1]) {
  const Index positions[1] = {position};
  locate(nest, positions, offsets);
}

// This thread's share of its block's run of positions. Neighbouring threads get neighbours.
template <int Count>
__device__ __forceinline__ void own_positions(Index (&positions)[Count]) {
#pragma unroll
  for (int u = 0; u < Count; ++u) {
    positions[u] = (Index(blockIdx.x) * Count + u) * threads + Index(threadIdx.x);
  }
}

// How the elements of packs lie in an array.
struct Packing {
  Index step, is_whole;
};

template <class T, int N>
__device__ __forceinline__ bool moves_whole(const T* array, const Packing& packing) {
  return N == 1 || (packing.is_whole && reinterpret_cast<u64>(array) % alignof(Pack<T, N>) == 0);
}

template <class T, int N, int Count>
__device__ __forceinline__ void load(const T* array, const Packing& packing,
                                     const Index (&offsets)[Count], Pack<T, N> (&packs)[Count]) {
  if (moves_whole<T, N>(array, packing)) {
#pragma unroll
    for (int u = 0; u < Count; ++u) {
      packs[u] = *reinterpret_cast<const Pack<T, N>*>(array + offsets[u]);
    }
  } else {
#pragma unroll
    for (int u = 0; u < Count; ++u) {
#pragma unroll
      for (int j = 0; j < N; ++j) packs[u].at[j] = array[offsets[u] + j * packing.step];
    }
  }
}

template <class T, int N>
__device__ __forceinline__ void store(T* array, const Packing& packing, Index offset,
                                      const Pack<T, N>& pack) {
  if (moves_whole<T, N>(array, packing)) {
    *reinterpret_cast<Pack<T, N>*>(array + offset) = pack;
  } else {
#pragma unroll
    for (int j = 0; j < N; ++j) array[offset + j * packing.step] = pack.at[j];
  }
}

)";

LruCache<const Code>& codes() {
  // Never destroyed, since a thread may still be planning when the process exits.
  static auto& cache = *new LruCache<const Code>(Cache::KernelSources);
  return cache;
}

}  // namespace

KernelText& KernelText::constant(std::string_view name, std::int64_t value) {
  text_ += fmt::format("constexpr int {} = {};\n", name, value);
  return *this;
}

KernelText& KernelText::type(std::string_view name, std::string_view meaning) {
  text_ += fmt::format("using {} = {};\n", name, meaning);
  return *this;
}

KernelText& KernelText::add(std::string_view text, int operands) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (!line.starts_with('@')) {
      text_ += line;
      continue;
    }
    constexpr std::string_view last_argument = ",);\n";
    const bool ends_call = line.ends_with(last_argument);
    line.remove_prefix(1);
    if (ends_call) line.remove_suffix(last_argument.size());
    for (int operand = 0; operand < operands; ++operand) {
      const std::string number = std::to_string(operand);
      text_ += ' ';
      for (const char& c : line) text_ += c == '$' ? number : std::string_view(&c, 1);
      if (ends_call) text_ += operand + 1 < operands ? ",\n" : ");\n";
    }
  }
  return *this;
}

KernelText& KernelText::least_resident_blocks(int blocks) {
  more_bounds_ = fmt::format(", {}", blocks);
  return *this;
}

Code KernelText::finish(std::string entry, Indexing indexing) const {
  std::string parameters;
  std::string arguments;
  for (int i = 0; i < pointers_; ++i) {
    parameters += fmt::format("void* a{}, ", i);
    arguments += fmt::format("Address{{a{}}}, ", i);
  }
  // The namespace lets several kernels share a file.
  std::string body = fmt::format(
      "namespace {0}_parts {{\n\nusing namespace tn;\nusing Index = {1};\n"
      "constexpr int capacity = {2};\nconstexpr int threads = {3};\n{4}{5}\n}}  // namespace\n\n"
      "extern \"C\" __global__ void __launch_bounds__({3}{8}) {0}({6}const {0}_parts::Parameters "
      "p) "
      "{{\n  using {0}_parts::Address;\n  {0}_parts::run({7}p);\n}}\n",
      entry, indexing == Indexing::Wide ? "i64" : "i32", axis_capacity(indexing), threads_,
      nests_and_packs, text_, parameters, arguments, more_bounds_);
  return {std::move(entry), std::move(body)};
}

std::string entry_name(std::initializer_list<std::string_view> words, Indexing indexing) {
  std::string entry;
  entry.reserve(64);
  for (const std::string_view word : words) {
    if (!word.empty()) entry.append(word).push_back('_');
  }
  entry += indexing == Indexing::Narrow ? "narrow" : indexing == Indexing::Deep ? "deep" : "wide";
  return entry;
}

CodeRef find_code(std::string_view entry) { return codes().find(entry); }

CodeRef keep_code(Code code) {
  CodeRef kept = std::make_shared<const Code>(std::move(code));
  codes().insert(kept->entry, kept, kept->body.size());
  return kept;
}

DType bits_dtype(DType dtype) {
  const std::size_t size = itemsize(dtype);
  return size == 1 ? bool_ : size == 2 ? int16 : size == 4 ? int32 : size == 8 ? int64 : dtype;
}

std::string_view bits_name(DType dtype) {
  const std::size_t size = itemsize(dtype);
  return size == 1 ? "b8" : size == 2 ? "b16" : size == 4 ? "b32" : size == 8 ? "b64" : "b128";
}

}  // namespace tenfold::gpu::library
