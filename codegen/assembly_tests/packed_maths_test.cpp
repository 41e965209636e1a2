#include <Halide.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "codegen/src/halide/maths/elementwise.h"

// Halide 21 can only ask for one FMA a lane, and nothing promises that LLVM packs them again. If it
// stopped, results would stay right and kernels would run several times slower.

namespace tenfold::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The code for one vector of a primitive, whose parts lie one after another in memory.
std::string assembly(Op op, DType dtype, int vector_bits, const std::string& features) {
  const Halide::Target target("x86-64-linux-no_runtime-no_asserts-strict_float-" + features);
  const int lanes = vector_bits / part_type(dtype).bits();
  const auto row = [&](int number) { return ir::Ramp::make(number * lanes, 1, lanes); };
  const auto load = [&](int number) {
    return ir::Load::make(part_type(dtype).with_lanes(lanes), "memory", row(number), {}, {},
                          ir::const_true(lanes), {});
  };
  std::vector<Value> operands;
  operands.reserve(info(op).operands);
  for (int i = 0; i < info(op).operands; ++i) {
    operands.push_back({load(2 * i), is_complex(dtype) ? load(2 * i + 1) : Expr()});
  }
  const Value result = apply(op, dtype, dtype, operands, target);
  const Expr parts =
      is_complex(dtype) ? ir::Shuffle::make_interleave({result.real, result.imag}) : result.real;
  const int count = parts.type().lanes();
  const ir::Stmt store =
      ir::Store::make("memory", ir::common_subexpression_elimination(parts),
                      ir::Ramp::make(0, 1, count), {}, ir::const_true(count), {});

  Halide::Module module("maths", target);
  module.set_any_strict_float(true);
  const std::vector<ir::LoweredArgument> arguments = {
      {"memory", Halide::Argument::InputScalar, Halide::Handle(), 0, {}}};
  module.append(
      ir::LoweredFunc("maths", arguments, make_strict(store), Halide::LinkageType::External));
  const ir::TemporaryFile file("maths", ".s");
  module.compile({{Halide::OutputFileType::assembly, file.pathname()}});
  std::ifstream stream(file.pathname());
  return {std::istreambuf_iterator<char>(stream), {}};
}

void expect_packed(Op op, DType dtype, int vector_bits, const std::string& features) {
  SCOPED_TRACE(testing::Message() << info(op).name << " of " << name(dtype));
  const std::string code = assembly(op, dtype, vector_bits, features);
  const std::string widest = vector_bits == 512 ? "%zmm" : "%ymm";
  EXPECT_THAT(code, ContainsRegex("vfn?m(add|sub)[123]+p[sd][^\n]*" + widest));
  EXPECT_THAT(code, Not(ContainsRegex("v(fn?m(add|sub)[123]+|add|sub|mul|div)s[sd]")));
}

TEST(PackedMaths, ElementaryFunctionsHaveNoScalarArithmeticOnAvx2) {
  for (const DType dtype : {float32, float64, complex64, complex128}) {
    for (const Op op : {Op::Exp, Op::Expm1, Op::Log, Op::Log1p, Op::Sin, Op::Cos, Op::Tanh, Op::Pow,
                        is_complex(dtype) ? Op::Divide : Op::Erf}) {
      expect_packed(op, dtype, 256, "sse41-avx-avx2-fma");
    }
    if (!is_complex(dtype)) expect_packed(Op::Erfc, dtype, 256, "sse41-avx-avx2-fma");
  }
}

TEST(PackedMaths, Avx512UsesItsWholeWidth) {
  for (const DType dtype : {float32, complex128}) {
    expect_packed(Op::Exp, dtype, 512, "sse41-avx-avx2-fma-avx512-avx512_skylake");
  }
}

TEST(PackedMaths, ExpTanhAndErfNeverCallOutWhateverTheirArgument) {
  for (const Op op : {Op::Exp, Op::Tanh, Op::Erf, Op::Erfc}) {
    EXPECT_THAT(assembly(op, float32, 256, "sse41-avx-avx2-fma"), Not(HasSubstr("call")));
  }
}

}  // namespace
}  // namespace tenfold::halide
