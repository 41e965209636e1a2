// The types of values. NVRTC has no standard headers, and CUDA's own take it a second.
//
// The files of this folder are cut into pieces, each from a line `// piece: NAMES` to the next. A
// source gets the pieces whose names it uses, and those that they use, which must come earlier.

namespace tn {

// piece: u8 i32 u32 i64 u64 f32 f64
using u8 = unsigned char;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// piece: i8 i16 u16 byte f16 bf16
// These are only moved and converted. A uint8 is a `byte`, since a u8 in memory is a bool.
using i8 = signed char;
using i16 = short;
using u16 = unsigned short;
enum class byte : u8 {};
enum class f16 : u16 {};
enum class bf16 : u16 {};

// piece: c64 c128
struct alignas(8) c64 {
  f32 re, im;
};
struct alignas(16) c128 {
  f64 re, im;
};

// piece: Pack
// Elements that one instruction loads or stores, 16 bytes at a time.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

// piece: value
// In memory a bool is a u8, and any byte but 0 is true.
__device__ __forceinline__ bool value(u8 stored) { return stored != 0; }
template <class T>
__device__ __forceinline__ T value(T stored) {
  return stored;
}

// piece: shuffle_xor
// The value of the thread whose number differs from this one's in the bits of `mask`. All 32
// threads of the warp must call it.
template <class T>
__device__ __forceinline__ T shuffle_xor(T x, int mask) {
  return __shfl_xor_sync(0xffffffffU, x, mask);
}
__device__ __forceinline__ bool shuffle_xor(bool x, int mask) {
  return shuffle_xor(static_cast<i32>(x), mask) != 0;
}
__device__ __forceinline__ c64 shuffle_xor(c64 x, int mask) {
  return {shuffle_xor(x.re, mask), shuffle_xor(x.im, mask)};
}
__device__ __forceinline__ c128 shuffle_xor(c128 x, int mask) {
  return {shuffle_xor(x.re, mask), shuffle_xor(x.im, mask)};
}

}  // namespace tn
