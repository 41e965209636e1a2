#include "codegen/src/halide/pipeline/digits.h"

#include <algorithm>

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold::halide {
namespace {

using Halide::Expr;

int ceiling(int a, int b) { return (a + b - 1) / b; }

/// Adds digits that count to at least `count`, and returns how far they do count.
int add_fixed_digits(std::vector<Digit>& digits, std::size_t loop, int count, bool rounds) {
  int weight = 1;
  do {
    int radix = rounds ? ceiling(count, ceiling(count, longest_run)) : count;
    for (int even = longest_run; count % radix != 0 && even >= longest_run / 2; --even) {
      if (count % even == 0) radix = even;
    }
    digits.push_back({loop, radix, weight});
    weight *= radix;
    count = ceiling(count, radix);
  } while (count > 1);
  return weight;
}

/// The same for any count. The number of digits is fixed, so runs grow longer for a huge one.
Expr add_digits(std::vector<Digit>& digits, std::size_t loop, Expr count, bool rounds,
                RunTimeSizes& sizes) {
  if (is_const(count)) return add_fixed_digits(digits, loop, constant_of(count), rounds);
  const int levels = !rounds ? 1 : loop == 0 ? 4 : 3;
  Expr longest = longest_run;
  for (int bits = 5; rounds && bits * levels < 30; ++bits)
    longest = select(count > 1 << (bits * levels), 2 << bits, longest);
  longest = sizes.define(longest);
  Expr weight = 1;
  for (int level = 1; level <= levels; ++level) {
    const Expr radix =
        level == levels ? count
                        : sizes.define(ceiling_quotient(count, ceiling_quotient(count, longest)));
    digits.push_back({loop, radix, weight});
    weight = sizes.define(weight * radix);
    count = sizes.define(ceiling_quotient(count, radix));
  }
  return weight;
}

/// A reduction is cut into `longest_run` pieces for threads.
Digits fixed_parallel_digits(const std::vector<Expr>& steps, const LoopNest& nest, bool rounds) {
  double tasks = 1.0 / nest.largest_block;
  for (const Axis& axis : nest.axes) tasks *= constant_of(axis.extent);
  std::size_t cut = steps.size();
  while (cut > 0 && tasks < longest_run / 2.0)
    tasks *= std::min(constant_of(steps[--cut]), longest_run);
  Digits digits;
  for (std::size_t loop = 0; loop < steps.size(); ++loop) {
    const int count = constant_of(steps[loop]);
    if (loop == cut) {
      const int weight = add_fixed_digits(digits.serial, loop, ceiling(count, longest_run), rounds);
      digits.threaded.push_back({loop, ceiling(count, weight), weight});
    } else {
      add_fixed_digits(loop < cut ? digits.serial : digits.threaded, loop, count, rounds);
    }
  }
  return digits;
}

/// Long loops are cut into pieces, from the outermost, until there are enough tasks. There is one
/// piece if the results are many, or the work is small.
Digits sized_parallel_digits(const std::vector<Expr>& steps, const LoopNest& nest, bool rounds,
                             RunTimeSizes& sizes) {
  LoopNest results = nest;
  results.work = wide(1);
  const Expr has_few = iterations_of(results) < wide(nest.block) * (longest_run / 2);
  Expr wanted =
      sizes.define(select(has_few && iterations_of(nest) >= nest.least_threaded, longest_run, 1));
  std::vector<Expr> pieces(steps.size());
  for (std::size_t loop = steps.size(); loop-- > 0;) {
    if (is_const(steps[loop]) && constant_of(steps[loop]) <= longest_run) continue;
    pieces[loop] = sizes.define(min(wanted, steps[loop]));
    wanted = sizes.define(wanted / pieces[loop]);
  }
  Digits digits;
  for (std::size_t loop = 0; loop < steps.size(); ++loop) {
    const Expr count = pieces[loop].defined()
                           ? sizes.define(ceiling_quotient(steps[loop], pieces[loop]))
                           : steps[loop];
    const Expr weight = add_digits(digits.serial, loop, count, rounds, sizes);
    if (pieces[loop].defined() && !is_const_one(pieces[loop])) {
      digits.threaded.push_back(
          {loop, max(sizes.define(ceiling_quotient(steps[loop], weight)), 1), weight});
    }
  }
  return digits;
}

}  // namespace

Digits choose_digits(const std::vector<Expr>& steps, const LoopNest& nest, bool rounds,
                     bool is_one_run, RunTimeSizes& sizes) {
  if (nest.least_threaded > 0) return sized_parallel_digits(steps, nest, rounds, sizes);
  if (nest.parallel) return fixed_parallel_digits(steps, nest, rounds);
  Digits digits;
  for (std::size_t loop = 0; loop < steps.size(); ++loop)
    add_digits(digits.serial, loop, steps[loop], rounds && !(is_one_run && loop == 0), sizes);
  return digits;
}

}  // namespace tenfold::halide
