#include "runtime/src/generated_calls/rare_lanes.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/cpu/kernels.h"

namespace tenfold {
namespace {

// Each one's place is its lasting number, so a new one goes at the end.
constexpr Op lasting_ops[] = {
    Op::Abs,  Op::Sign,     Op::Exp,           Op::Expm1,  Op::Log,         Op::Log1p,
    Op::Sin,  Op::Cos,      Op::Tanh,          Op::Sqrt,   Op::Rsqrt,       Op::Erf,
    Op::Erfc, Op::Multiply, Op::ChainMultiply, Op::Divide, Op::FloorDivide, Op::Remainder,
    Op::Pow,  Op::Log2,     Op::Log10,         Op::Tan,    Op::Asin,        Op::Acos,
    Op::Sinh, Op::Cosh,     Op::Asinh,         Op::Acosh,  Op::Atanh,       Op::Lgamma,
    Op::Atan2};
constexpr DType lasting_dtypes[] = {int32, int64, float32, float64, complex64, complex128};

template <class T, std::size_t Size>
std::int32_t place_in(const T (&table)[Size], T value) {
  const auto place = std::ranges::find(table, value) - table;
  ensure(std::cmp_less(place, Size), "what takes the rare path has a lasting number");
  return static_cast<std::int32_t>(place);
}

constexpr int block_lanes = 16;

/// Room for some elements of any dtype, as the eager kernels lay them out.
struct alignas(std::complex<double>) Block {
  std::byte bytes[block_lanes * sizeof(std::complex<double>)];
};

int part_count(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// Copies `count` parts of `width` bytes, which lie the given numbers of parts apart.
void copy_parts(const std::byte* from, int from_step, std::byte* to, int to_step, int count,
                std::size_t width) {
  for (int i = 0; i < count; ++i, from += from_step * width, to += to_step * width) {
    if (width == 4) {
      std::memcpy(to, from, 4);
    } else {
      std::memcpy(to, from, 8);
    }
  }
}

/// Computes `count` lanes, whose parts lie in rows that are `lanes` numbers apart.
void compute_block(Op op, DType dtype, int lanes, int count, std::byte* parts) {
  const DType result_dtype = info(op).yields == Yields::RealPart ? real_dtype(dtype) : dtype;
  const std::size_t width = itemsize(real_dtype(dtype));
  const Shape shape = {count};
  const Strides strides = {1};
  Block blocks[3];
  const ArrayRef first = {blocks[0].bytes, dtype, shape, strides};
  const ArrayRef second = {blocks[1].bytes, dtype, shape, strides};
  const ArrayRef result = {blocks[2].bytes, result_dtype, shape, strides};

  const int step = part_count(dtype);
  for (int row = 0; row < info(op).operands * step; ++row) {
    copy_parts(parts + row * width * lanes, 1, blocks[row / step].bytes + row % step * width, step,
               count, width);
  }
  cpu_kernels::run(op, NoAttributes(),
                   info(op).operands == 1 ? Refs<ArrayRef>(first) : Refs<ArrayRef>(first, second),
                   result);
  for (int row = 0; row < part_count(result_dtype); ++row) {
    copy_parts(result.data + row * width, part_count(result_dtype), parts + row * width * lanes, 1,
               count, width);
  }
}

}  // namespace

std::int32_t lasting_number(Op op) { return place_in(lasting_ops, op); }
std::int32_t lasting_number(DType dtype) { return place_in(lasting_dtypes, dtype); }

}  // namespace tenfold

std::int32_t tenfold_compute_rare_lanes(std::int32_t op, std::int32_t dtype, std::int32_t lanes,
                                        std::byte* parts) noexcept {
  using namespace tenfold;
  // The kernel's caller may have set no more than a VectorFloatMode.
  const DefaultFloatMode mode;
  const DType type = lasting_dtypes[dtype];
  for (int done = 0; done < lanes; done += block_lanes) {
    compute_block(lasting_ops[op], type, lanes, std::min(block_lanes, lanes - done),
                  parts + done * itemsize(real_dtype(type)));
  }
  return 0;
}
