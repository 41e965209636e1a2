#include "runtime/tests/cpu/test_array.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/src/core/visit_dtype.h"
#include "runtime/src/cpu/kernels.h"

namespace tenfold::kernel_tests {
namespace {

constexpr std::int64_t margin_bytes = 128;
constexpr std::byte filler{0xff};

::testing::AssertionResult compare(const Array& array, const Numbers& expected, bool signs_count) {
  const auto same = [&](long double a, long double b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
    return a == b && (!signs_count || std::signbit(a) == std::signbit(b));
  };
  const Numbers actual = array.values();
  if (actual.size() != expected.size()) {
    return ::testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (same(actual[i].real(), expected[i].real()) && same(actual[i].imag(), expected[i].imag())) {
      continue;
    }
    return ::testing::AssertionFailure() << "element " << i << " of " << array.description()
                                         << " is " << actual[i] << ", not " << expected[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace

bool accepts(Op op, DType dtype) {
  return (static_cast<int>(info(op).accepts) >> static_cast<int>(kind(dtype))) % 2 == 1;
}

std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const Dim extent : shape) size *= extent.value();
  return size;
}

std::int64_t flatten(const Position& position, const Shape& shape) {
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    flat = flat * shape[axis].value() + position[axis];
  }
  return flat;
}

void for_each_position(const Shape& shape, const std::function<void(const Position&)>& visit) {
  Position position(shape.size());
  for (std::int64_t left = size_of(shape); left > 0; --left) {
    visit(position);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis].value()) break;
      position[axis] = 0;
    }
  }
}

Array::Array(DType dtype, Shape shape, Strides strides)
    : dtype_(dtype), shape_(std::move(shape)), strides_(std::move(strides)) {
  const auto item = static_cast<std::int64_t>(itemsize(dtype));
  std::int64_t after = item + margin_bytes;
  first_ = margin_bytes;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::int64_t reach = std::max<std::int64_t>(shape_[axis].value() - 1, 0) * strides_[axis];
    (reach < 0 ? first_ : after) += std::abs(reach) * item;
  }
  bytes_.assign(static_cast<std::size_t>(first_ + after), filler);
}

Array::Array(DType dtype, const Shape& shape) : Array(dtype, shape, dense_strides(shape)) {}

Array::Array(DType dtype, const Shape& shape, const Numbers& values) : Array(dtype, shape) {
  assign(values);
}

ArrayRef Array::ref() const { return {bytes_.data() + first_, dtype_, shape_, strides_}; }

std::vector<std::int64_t> Array::byte_offsets() const {
  std::vector<std::int64_t> offsets = {first_};
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::int64_t step = strides_[axis] * static_cast<std::int64_t>(itemsize(dtype_));
    std::vector<std::int64_t> finer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < shape_[axis].value(); ++i) finer.push_back(offset + i * step);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Numbers Array::values() const {
  Numbers values;
  visit_dtype(dtype_, [&]<class T>(std::type_identity<T>) {
    for (const std::int64_t offset : byte_offsets()) {
      std::conditional_t<std::is_same_v<T, bool>, unsigned char, T> value;
      std::memcpy(&value, bytes_.data() + offset, sizeof(T));
      values.emplace_back(value);
    }
  });
  return values;
}

void Array::assign(const Numbers& values) {
  visit_dtype(dtype_, [&]<class T>(std::type_identity<T>) {
    std::size_t next = 0;
    for (const std::int64_t offset : byte_offsets()) {
      std::conditional_t<std::is_same_v<T, bool>, unsigned char, T> value;
      if constexpr (std::is_arithmetic_v<T>) {
        value = static_cast<decltype(value)>(values.at(next++).real());
      } else if constexpr (sizeof(T) == 2) {
        value = T(static_cast<double>(values.at(next++).real()));
      } else {
        value = static_cast<T>(values.at(next++));
      }
      std::memcpy(bytes_.data() + offset, &value, sizeof(T));
    }
  });
}

bool Array::is_surrounding_untouched() const {
  std::vector<std::byte> rest = bytes_;
  for (const std::int64_t offset : byte_offsets()) {
    std::fill_n(rest.begin() + offset, itemsize(dtype_), filler);
  }
  return std::ranges::all_of(rest, [](std::byte byte) { return byte == filler; });
}

std::string Array::description() const {
  return fmt::format("{}{} with strides {}", dtype_, shape_, strides_);
}

std::int64_t Random::between(std::int64_t least, std::int64_t greatest) {
  return least +
         static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(greatest - least + 1));
}

std::int64_t Random::pick(std::initializer_list<std::int64_t> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

AxisList Random::permutation(int count) {
  AxisList axes;
  for (int axis = 0; axis < count; ++axis) axes.insert(axes.begin() + between(0, axis), axis);
  return axes;
}

Shape Random::shape(int rank, std::int64_t greatest_size) {
  Shape shape = Shape::filled(rank, 1);
  for (const int axis : permutation(rank)) {
    std::int64_t extent = pick(
        {1, 2, 2, 3, 4, 5, 7, 8, 16, 17, 31, 33, 64, 65, 100, 257, 513, 1030, 4100, 20011, 70001});
    if (extent > greatest_size) extent = between(1, greatest_size);
    shape[axis] = extent;
    greatest_size /= extent;
  }
  return shape;
}

Strides Random::strides(const Shape& shape, bool may_broadcast) {
  if (one_in(3)) return dense_strides(shape);
  const int rank = static_cast<int>(shape.size());
  const AxisList shuffled = permutation(rank);
  const bool is_permuted = one_in(2);
  const int odds = one_in(2) ? 1000 : 2 * rank + 1;
  Strides strides = Strides::filled(rank, 0);
  std::int64_t step = 1;
  for (int i = rank - 1; i >= 0; --i) {
    const int axis = is_permuted ? shuffled[i] : i;
    if (may_broadcast && one_in(odds)) continue;
    if (one_in(odds)) step = one_in(2) ? 2 * step : step + 3;
    strides[axis] = one_in(odds) ? -step : step;
    step *= std::max<std::int64_t>(shape[axis].value(), 1);
  }
  return strides;
}

Array Random::array(DType dtype, const Shape& shape, std::int64_t bound) {
  return array(dtype, shape, strides(shape), bound);
}

Array Random::array(DType dtype, const Shape& shape, const Strides& strides, std::int64_t bound) {
  Numbers values(size_of(shape));
  for (Number& value : values) {
    // Bools are bytes other than 0 and 1 as well.
    value.real(dtype == bool_ ? pick({0, 0, 0, 1, 2, 128}) : between(-bound, bound));
    if (is_complex(dtype)) value.imag(between(-bound, bound));
  }
  Array array(dtype, shape, strides);
  array.assign(values);
  return array;
}

Array run(Op op, const Attributes& attributes, const std::vector<const Array*>& operands,
          DType dtype, const Shape& shape) {
  std::vector<ArrayRef> refs;
  refs.reserve(operands.size());
  for (const Array* const operand : operands) refs.push_back(operand->ref());
  Array result(dtype, shape);
  cpu_kernels::run(op, attributes, refs, result.ref());
  EXPECT_TRUE(result.is_surrounding_untouched()) << result.description();
  return result;
}

::testing::AssertionResult has_values(const Array& array, const Numbers& expected) {
  return compare(array, expected, false);
}

::testing::AssertionResult has_exactly(const Array& array, const Numbers& expected) {
  return compare(array, expected, true);
}

}  // namespace tenfold::kernel_tests
