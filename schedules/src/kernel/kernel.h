#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/src/primitives/op.h"
#include "schedules/src/kernel/loop_index.h"
#include "tenfold/dtype.h"
#include "tenfold/scalar.h"

namespace tenfold {

using ValueId = std::int32_t;
using ElementBytes = std::array<std::byte, 16>;

/// One element, as a function of the loop counters.
struct KernelValue {
  enum class Kind : std::uint8_t {
    /// The element in `bytes`.
    Constant,
    /// `index` itself: an int32, or an int64 in a GPU's kernel for large arrays.
    Counter,
    /// The element of input `buffer` at `index`, plus the operand, of that type, if there is one.
    Load,
    /// The first operand where `index` is at least 0, and the second elsewhere.
    Choose,
    /// The elementwise primitive `op` of the operands.
    Apply,
    /// The operand over every iteration of the `reduced` loops, combined by the reduction `op`.
    Reduce,
  };

  Kind kind = Kind::Constant;
  DType dtype = float64;
  Op op = {};
  InlineVector<ValueId> operands = {};
  LoopIndex index = {};
  int buffer = 0;
  LoopSet reduced = 0;
  ElementBytes bytes = {};
  /// The loops that the value depends on. `Kernel::add` fills it in.
  LoopSet loops = 0;
};

/// Over its loops, `index` reaches each element of the output once.
struct KernelOutput {
  LoopIndex index;
  ValueId value = 0;
};

/// What a fusion group computes, in the terms that all back ends share. It says nothing of the
/// order of work. A loop is only a name with an extent: a reduction may run over a loop that an
/// output has too, which is how both come to share the values that depend on it.
/// Extents and indexes may hold symbols; no extent is ever 0.
struct Kernel {
  std::vector<Dim> extents;
  std::vector<DType> inputs;
  /// Each comes after its operands.
  std::vector<KernelValue> values;
  std::vector<KernelOutput> outputs;

  ValueId add(KernelValue value);
  ValueId size() const { return static_cast<ValueId>(values.size()); }
};

/// The product of the extents of `loops`, which may be too large for an integer.
double iterations(const std::vector<std::int64_t>& extents, LoopSet loops);
/// The same of their estimates.
double iterations(const std::vector<Dim>& extents, LoopSet loops);

/// Calls `visitor` on every index of the kernel, and on each sum within one.
void for_each_sum(const Kernel& kernel, const std::function<void(const LoopIndex&)>& visitor);

/// Renames the kernel's symbols to those of `step_symbol`, so that kernels which differ only in
/// their names are equal, and returns what each stands for.
std::vector<Dim> take_symbols(Kernel& kernel);
std::vector<Dim> symbols_of(const Kernel& kernel);

ElementBytes element_bytes(const Scalar& value, DType dtype);
std::string to_hexadecimal(const ElementBytes& bytes, DType dtype);

/// The elementwise primitive that a reduction combines with, and the value that it starts from.
Op combiner(Op reduction);
ElementBytes identity(Op reduction, DType dtype);

/// The rough time of one element of a primitive, in additions.
int cost_of(Op op, DType operand_dtype);
int cost_of(const Kernel& kernel, const KernelValue& value);

/// Real arithmetic operations, with each value counted once for each iteration of its own loops.
double flops(const Kernel& kernel);

/// Bounds on every extent, index and partial sum of an index. Generated code can give them all 32
/// bits if these are below the limit.
std::vector<Dim> index_bounds(const Kernel& kernel);
inline constexpr std::int64_t narrow_index_limit = std::int64_t{1} << 30;
/// A bound with symbols is left to the guards of the program.
inline bool is_too_wide(Dim bound) {
  return bound.is_static() && bound.value() >= narrow_index_limit;
}

/// Shows everything, so kernels with equal texts are equal.
std::string to_string(const Kernel& kernel);

}  // namespace tenfold
