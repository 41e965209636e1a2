// What only C++ can ask of a Workspace. The counter is linked ahead of the runtime.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "tenfold/compile.h"
#include "tenfold/extension.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

extern "C" long tenfold_counted_calls();
extern "C" long tenfold_counted_allocations();
extern "C" long tenfold_counted_locks();

namespace tenfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Function = std::function<Tensor(const Tensor&)>;

Executable compiled(const Function& function) {
  return compile(function, Spec{float64, {symbol("n")}});
}

Executable thirds() {
  return compiled([](const Tensor& x) { return x / 3; });
}

/// Twice the running sums of a vector from its end, by way of an op that needs it contiguous.
Executable sums_from_the_end(const std::function<void()>& on_the_way = [] {}) {
  const auto shape = [](const ShapeContext& context) {
    return ResultSpecs{{context.operand_spec(0)}};
  };
  const auto kernel = [on_the_way](const CpuKernelContext& context) {
    on_the_way();
    double total = 0;
    double* next = context.result<double>(0).data();
    for (const double term : context.operand<double>(0).span()) *next++ = total += term;
  };
  const Extension sums({.name = "test.sums", .shape = shape, .cpu = kernel, .contiguous = true});
  return compiled([&](const Tensor& x) { return sums({flip(x)})[0] * 2; });
}

auto refuses(const char* words) { return ThrowsMessage<ArgumentError>(HasSubstr(words)); }

const std::array x = {1.0, 2.0, 3.0};

TEST(Workspace, AnExtensionOpGetsItsContiguousCopyWithNoAllocation) {
  const Executable sums = sums_from_the_end();
  Workspace workspace(sums, {{"n", 3}});
  std::array<double, 3> y = {};
  const long calls = tenfold_counted_calls();
  const long before = tenfold_counted_allocations() + tenfold_counted_locks();
  sums.run({x}, {y}, workspace);
  EXPECT_EQ(tenfold_counted_allocations() + tenfold_counted_locks(), before);
  EXPECT_EQ(tenfold_counted_calls(), calls + 1);
  EXPECT_THAT(y, ElementsAre(6, 10, 12));
}

TEST(Workspace, LiesInTheCallersMemoryAtAnyAlignment) {
  const Executable sums = sums_from_the_end();
  const std::size_t bytes = Workspace::bytes_needed(sums, {{"n", 3}});
  ASSERT_GT(bytes, 0);
  std::array<double, 3> y = {};
  for (std::size_t start = 0; start < 64; start += 9) {
    std::vector<std::byte> memory(bytes + 128, std::byte{0x55});
    Workspace workspace(sums, {{"n", 3}}, {.memory = std::span(memory).subspan(start, bytes)});
    EXPECT_THAT([&] { workspace.resize({{"n", 1000}}); }, refuses("bytes_needed"));
    y = {};
    sums.run({x}, {y}, workspace);
    EXPECT_THAT(y, ElementsAre(6, 10, 12));
    EXPECT_THAT(std::span(memory).first(start), testing::Each(std::byte{0x55}));
    EXPECT_THAT(std::span(memory).subspan(start + bytes), testing::Each(std::byte{0x55}));
  }
}

TEST(Workspace, ItsMemoryIsNoBuffer) {
  const Executable sums = sums_from_the_end();
  std::vector<double> memory(1000);
  Workspace workspace(sums, {{"n", 3}}, {.memory = std::as_writable_bytes(std::span(memory))});
  const std::span inside(memory.data() + 8, 3);
  std::array<double, 3> y = {};
  EXPECT_THAT([&] { sums.run({inside}, {y}, workspace); }, refuses("input 0 overlaps the work"));
  EXPECT_THAT([&] { sums.run({x}, {inside}, workspace); }, refuses("output 0 overlaps the work"));
}

TEST(Workspace, RefusesNullAndMisalignedBuffersUnlessTheyAreEmpty) {
  const Executable divide = thirds();
  Workspace workspace(divide, {{"n", 3}});
  std::array<double, 4> y = {};
  const OutputBuffer askew(reinterpret_cast<char*>(y.data()) + 4, 3, float64);
  const InputBuffer null(nullptr, 3, float64);
  EXPECT_THAT([&] { divide.run({x}, {askew}, workspace); }, refuses("aligned to 8"));
  EXPECT_THAT([&] { divide.run({null}, {{y.data(), 3}}, workspace); }, refuses("input 0 is null"));
  EXPECT_THAT(y, testing::Each(0));
  workspace.resize({{"n", 0}});
  EXPECT_NO_THROW(divide.run({InputBuffer()}, {OutputBuffer()}, workspace));
}

TEST(Workspace, ServesOneExecutableAndOneCallAtATime) {
  std::function<void()> again;
  const Executable sums = sums_from_the_end([&] { again(); });
  Workspace workspace(sums, {{"n", 3}});
  std::array<double, 3> y = {};
  again = [&] { sums.run({x}, {y}, workspace); };
  EXPECT_THAT(again, refuses("another call"));
  EXPECT_THAT([&] { thirds().run({x}, {y}, workspace); }, refuses("another Executable"));

  Workspace moved = std::move(workspace);
  EXPECT_THAT(again, refuses("moved from"));
  again = [] {};
  sums.run({x}, {y}, moved);
  EXPECT_THAT(y, ElementsAre(6, 10, 12));
}

TEST(Workspace, ACallNeitherUsesNorChangesTheHostsFloatMode) {
  const Executable divide = thirds();
  Workspace workspace(divide, {{"n", 3}});
  const std::array given = {1.0, 10.0, std::numeric_limits<double>::denorm_min()};
  std::array<double, 3> y = {};
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    std::feclearexcept(FE_ALL_EXCEPT);
    divide.run({given}, {y}, workspace);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    volatile double one = 1;
    const volatile double above = one + 1e-30;
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(above > 1, rounding == FE_UPWARD);
    EXPECT_THAT(y, ElementsAre(0x1.5555555555555p-2, 0x1.aaaaaaaaaaaabp+1, 0));
  }
}

}  // namespace
}  // namespace tenfold
