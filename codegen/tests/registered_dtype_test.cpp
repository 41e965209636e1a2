#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "tenfold/compile.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/jit.h"
#include "tenfold/load_executable.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/save_executable.h"
#include "tenfold/vmap.h"

namespace tenfold {
namespace {

using Colour = std::array<std::uint8_t, 3>;

}  // namespace

template <>
inline constexpr std::string_view element_name<Colour> = "test.colour";

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Every op that only moves elements.
Tensor rearranged(const Tensor& x) {
  const Tensor rows = tensor({4, 0, 4, 2});
  const Tensor turned = reshape(matrix_transpose(flip(x, 0)), x.shape());
  const Tensor chosen = where(iota(x.shape(), 1) % 3 == 0, turned, x[{0, 1}]);
  const Tensor updated = roll(chosen, 2, 1).at({rows}).set(take(x, rows + 1, 0));
  const auto step = [](const Tensor& last, const Tensor& row) { return std::pair(row, last); };
  const Tensor delayed = scan(step, x[3], updated).second;
  return concat({pad(delayed, {{1, 2, 1}, {0, 0}}), tile(x[{Slice{.step = -2}}], {2, 1}), tril(x),
                 repeat(stack({x[0], zeros_like(x[0])}), 2, 0)});
}

/// Elements whose bytes all differ from those of their neighbours. Number 0 is all zeros.
Tensor numbered(DType dtype, const Tensor& numbers) {
  std::vector<std::uint8_t> bytes;
  for (const std::int64_t number : numbers.to_vector<std::int64_t>()) {
    for (std::size_t i = 0; i < itemsize(dtype); ++i) {
      bytes.push_back(number == 0 ? 0 : static_cast<std::uint8_t>((number >> (i % 2 * 8)) + i));
    }
  }
  return copy_from(bytes.data(), dtype, numbers.shape());
}

std::string bytes_of(const Tensor& x) {
  const Tensor dense = contiguous(x);
  return {static_cast<const char*>(dense.data()), dense.size() * itemsize(dense.dtype())};
}

TEST(RegisteredDType, MovesAsIntegersDoAtAnySizeAndUnderEachTransform) {
  const Tensor numbers = reshape(arange(1, 1 + 70 * 90), {70, 90});
  for (const auto& [bytes, alignment] : {std::pair(3, 1), {8, 4}, {24, 8}, {64, 64}, {1000, 2}}) {
    const DType dtype = register_dtype("test.bytes" + std::to_string(bytes), bytes, alignment);
    const Tensor x = numbered(dtype, numbers);
    const std::string expected = bytes_of(numbered(dtype, rearranged(numbers)));
    EXPECT_TRUE(bytes_of(rearranged(x)) == expected) << bytes;
    EXPECT_TRUE(bytes_of(jit(rearranged)(x)) == expected) << bytes;
    EXPECT_TRUE(bytes_of(vmap(rearranged)(stack({flip(x), x}))[1]) == expected) << bytes;
  }
}

TEST(RegisteredDType, IsSavedByNameWithItsConstants) {
  const Tensor palette = tensor<Colour>({{1, 2, 3}, {4, 5, 6}});
  const auto paint = [&](const Tensor& x) { return concat({x, palette}); };
  const std::filesystem::path path = testing::TempDir() + "registered_dtype.tfx";
  save_executable(path, compile(paint, Spec{dtype_of<Colour>, {symbol("n")}}));
  const std::vector<Tensor> painted = load_executable(path)(std::vector{flip(palette)});
  std::filesystem::remove(path);
  EXPECT_EQ(painted[0].to_vector<Colour>(),
            (std::vector<Colour>{{4, 5, 6}, {1, 2, 3}, {1, 2, 3}, {4, 5, 6}}));
}

TEST(RegisteredDType, RefusesWhatWouldReadItsElements) {
  const Tensor x = zeros({2}, dtype_of<Colour>);
  const auto says_why = ThrowsMessage<DTypeError>(HasSubstr("registered dtype"));
  EXPECT_THAT([&] { return x + x; }, says_why);
  EXPECT_THAT([&] { return x == x; }, says_why);
  EXPECT_THAT([&] { return sum(x); }, says_why);
  EXPECT_THAT([&] { return astype(x, int32); }, says_why);
  EXPECT_THAT([&] { return ones_like(x); }, says_why);
  EXPECT_THAT([&] { return x.at({tensor({0})}).add(x[0]); }, says_why);
  EXPECT_THROW(static_cast<void>(x[0].item()), DTypeError);
  EXPECT_THROW(concat({x, zeros({2}, bool_)}), DTypeError);
  EXPECT_THROW(zeros({2}, dtype_of<Colour>, cuda()), UnsupportedError);
  EXPECT_THROW(register_dtype("test.colour", 4, 1), ArgumentError);
  EXPECT_THROW(register_dtype("float32", 4, 4), ArgumentError);
  EXPECT_THAT(to_string(x), HasSubstr("test.colour"));
}

}  // namespace
}  // namespace tenfold
