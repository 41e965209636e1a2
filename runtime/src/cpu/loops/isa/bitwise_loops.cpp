#include "runtime/src/cpu/loops/isa/map.h"
#include "runtime/src/primitives/threefry.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

template <class T>
T bitwise_and(T a, T b) {
  return a & b;
}

template <class T>
T bitwise_or(T a, T b) {
  return a | b;
}

template <class T>
T bitwise_xor(T a, T b) {
  return a ^ b;
}

template <class T>
constexpr BitsOf<T> last_place = (8 * sizeof(T)) - 1;

template <class T>
T shift_left(T x, T count) {
  const auto places = static_cast<BitsOf<T>>(count);
  const auto shifted = static_cast<T>(static_cast<BitsOf<T>>(x) << (places & last_place<T>));
  return places <= last_place<T> ? shifted : 0;
}

template <class T>
T shift_right(T x, T count) {
  // AVX2 shifts only zeros into 64-bit lanes.
  const BitsOf<T> sign = x < 0 ? ~BitsOf<T>{0} : 0;
  const BitsOf<T> places = lesser(static_cast<BitsOf<T>>(count), last_place<T>);
  return static_cast<T>(((static_cast<BitsOf<T>>(x) ^ sign) >> places) ^ sign);
}

[[gnu::always_inline]] inline std::uint64_t encrypt(std::uint64_t key, std::uint64_t counter) {
  const auto first = static_cast<std::uint32_t>(key >> 32);
  const auto second = static_cast<std::uint32_t>(key);
  const std::uint32_t keys[] = {first, second, first ^ second ^ threefry::parity};
  std::uint32_t a = static_cast<std::uint32_t>(counter >> 32) + first;
  std::uint32_t b = static_cast<std::uint32_t>(counter) + second;
#pragma GCC unroll 20
  for (int round = 0; round < threefry::rounds; ++round) {
    const int turn = threefry::rotations[round % 8];
    a += b;
    b = ((b << turn) | (b >> (32 - turn))) ^ a;
    if ((round + 1) % threefry::rounds_between_keys != 0) continue;
    const std::uint32_t added = (round + 1) / threefry::rounds_between_keys;
    a += keys[added % 3];
    b += keys[(added + 1) % 3] + added;
  }
  return (std::uint64_t{a} << 32) | b;
}

template <class T>
T same(T x) {
  return x;
}

template <class T>
T choose(Flag condition, T a, T b) {
  return condition != 0 ? a : b;
}

template <class Bits>
MapLoop find_move(Op op) {
  return op == Op::Bitcast ? map<same<Bits>> : map<choose<Bits>>;
}

template <IntegerLane T>
MapLoop find_typed_bitwise(Op op) {
  switch (op) {
    case Op::BitwiseAnd: return map<bitwise_and<T>>;
    case Op::BitwiseOr: return map<bitwise_or<T>>;
    case Op::BitwiseXor: return map<bitwise_xor<T>>;
    case Op::ShiftLeft: return map<shift_left<T>>;
    case Op::ShiftRight: return map<shift_right<T>>;
    case Op::Threefry: return sizeof(T) == 8 ? map<encrypt> : nullptr;
    default: return nullptr;
  }
}

}  // namespace

MapLoop find_bitwise(Op op, DType dtype) {
  if (op != Op::Bitcast && op != Op::Where) {
    if (dtype == int32) return find_typed_bitwise<std::int32_t>(op);
    return dtype == int64 ? find_typed_bitwise<std::int64_t>(op) : nullptr;
  }
  switch (visit_stored_lane(dtype, []<class T>() { return sizeof(T); })) {
    case 1: return find_move<std::uint8_t>(op);
    case 2: return find_move<std::uint16_t>(op);
    case 4: return find_move<std::uint32_t>(op);
    case 8: return find_move<std::uint64_t>(op);
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
