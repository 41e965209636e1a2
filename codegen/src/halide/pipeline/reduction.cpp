#include "codegen/src/halide/pipeline/reduction.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codegen/src/halide/pipeline/digits.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using Halide::Expr;
using Halide::Func;
using Halide::Var;
using Values = std::vector<Value>;

/// What the innermost accumulator takes in, where `guard` holds or is undefined.
struct Terms {
  Values values;
  Expr guard = {};
  std::vector<Func> inside = {};
};

using TermsAt = std::function<Terms(const std::vector<Expr>& digits, const Expr& lane)>;

class ReductionBuilder {
 public:
  ReductionBuilder(const Reduction& reduction, DeferredMaths& maths, RunTimeSizes& sizes)
      : reduction_(reduction), maths_(maths), sizes_(sizes), steps_(reduction.extents) {
    steps_[0] = ceiling_quotient(steps_[0], reduction.lanes);
    for (Expr& count : steps_) count = sizes.define(count);
    for (std::size_t i = 0; i < reduction.ops.size(); ++i) {
      const bool counts_each = reduction.ops[i] == Op::Sum || reduction.ops[i] == Op::Prod;
      idempotent_ = idempotent_ && !counts_each;
      rounds_ = rounds_ || (counts_each && is_inexact(reduction.dtypes[i]));
      identities_.push_back(
          maths.constant(reduction.dtypes[i], identity(reduction.ops[i], reduction.dtypes[i])));
    }
  }

  Func build() {
    LoopNest nest = reduction_.nest;
    nest.work = work_of(steps_, reduction_.lanes);
    const auto [inner, outer] = choose_digits(steps_, nest, rounds_, reduction_.is_one_run, sizes_);
    digits_ = inner;
    digits_.insert(digits_.end(), outer.begin(), outer.end());
    for (const Digit& digit : outer) {
      nest.axes.push_back({Var(fmt::format("piece{}", nest.axes.size())), digit.radix});
    }
    Func pieces =
        reduce(reduction_.name + (outer.empty() ? "" : "_pieces"), nest, inner, reduction_.lanes,
               reduction_.peel, [&](std::vector<Expr> digits, const Expr& lane) {
                 for (std::size_t i = reduction_.nest.axes.size(); i < nest.axes.size(); ++i) {
                   digits.emplace_back(nest.axes[i].var);
                 }
                 return terms(digits, lane);
               });
    if (outer.empty()) return pieces;

    pieces.compute_root();
    LoopNest last = reduction_.nest;
    last.parallel = last.least_threaded > 0;
    return reduce(reduction_.name, last, outer, 1, false,
                  [&](const std::vector<Expr>& digits, const Expr&) {
                    std::vector<Expr> point = last.point();
                    point.insert(point.end(), digits.begin(), digits.end());
                    return Terms{from_tuple(pieces, point, reduction_.dtypes)};
                  });
  }

 private:
  /// The iterations behind each result, as an int64.
  static Expr work_of(const std::vector<Expr>& counts, int lanes) {
    Expr work = wide(lanes);
    for (const Expr& count : counts) work = min(work, 1 << 30) * wide(count);
    return work;
  }

  /// Digits may count past the last step, and the last vector is moved back to end with its loop.
  /// Counters stay in range all the same, and what they reach twice is left out if that matters.
  Terms terms(const std::vector<Expr>& digits, const Expr& lane) const {
    std::vector<Expr> counters(steps_.size(), 0);
    std::vector<Expr> reach(steps_.size());
    for (std::size_t i = 0; i < digits_.size(); ++i) {
      counters[digits_[i].loop] += digits[i] * digits_[i].weight;
      reach[digits_[i].loop] = digits_[i].radix * digits_[i].weight;
    }
    const int lanes = reduction_.lanes;
    const Expr& extent = reduction_.extents[0];
    // What the last vector has that the one before has not.
    const Expr tail = lanes == 1 ? 1 : sizes_.define(extent - (steps_[0] - 1) * lanes);
    const bool is_ragged = !is_const(tail, lanes);
    Terms result{.inside = reduction_.inside};
    for (std::size_t loop = 0; loop < steps_.size(); ++loop) {
      if (can_prove(reach[loop] == steps_[loop])) continue;
      const Expr in_range = counters[loop] < steps_[loop];
      result.guard = result.guard.defined() ? result.guard && in_range : in_range;
      if (loop > 0 || is_const(tail))
        counters[loop] = min(likely(counters[loop]), steps_[loop] - 1);
    }
    const Expr is_whole = counters[0] < sizes_.define(extent / lanes);
    counters[0] *= lanes;
    if (is_ragged) counters[0] = min(likely(counters[0]), extent - lanes);
    counters[0] += lane;
    result.values = reduction_.elements(counters);
    for (std::size_t i = 0; is_ragged && !idempotent_ && i < result.values.size(); ++i) {
      for (const auto part : {&Value::real, &Value::imag}) {
        Expr& value = result.values[i].*part;
        if (!value.defined()) continue;
        value = select(is_whole, likely(value),
                       select(lane >= lanes - tail, value, identities_[i].*part));
      }
    }
    return result;
  }

  Values combine(const Values& a, const Values& b) {
    Values result;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const DType dtype = reduction_.dtypes[i];
      result.push_back(
          maths_.apply(combiner(reduction_.ops[i]), {dtype, dtype}, dtype, std::array{a[i], b[i]}));
    }
    return result;
  }

  /// As `combine`, for an accumulator that is overwritten. Each part of a complex product reads
  /// both old parts. Halide does not look for that inside opaque calls, and would store the real
  /// part first, so a choice that LLVM folds away shows it.
  Values update(const Values& old, const Values& terms) {
    Values total = combine(old, terms);
    for (std::size_t i = 0; i < total.size(); ++i) {
      if (!total[i].imag.defined()) continue;
      const Expr always = maths_.constant(bool_, element_bytes(true, bool_)).real != 0;
      total[i] = {select(always, total[i].real, old[i].imag),
                  select(always, total[i].imag, old[i].real)};
    }
    return total;
  }

  /// Combines `count` lanes of `source`, `spacing` apart from lane `point[0]` on, as a tree.
  Values combine_lanes(const Func& source, std::vector<Expr> point, int count, int spacing) {
    if (count == 1) return from_tuple(source, point, reduction_.dtypes);
    const Values left = combine_lanes(source, point, count / 2, spacing);
    point[0] += spacing * (count / 2);
    return combine(left, combine_lanes(source, point, count / 2, spacing));
  }

  /// Has `stage` run along `var` in vectors, inside its reduction loop if it has one.
  static void vectorise(Halide::Stage stage, const Var& var, int lanes,
                        const Halide::RVar* around) {
    const Var in_vector("in_vector");
    stage.split(var, var, in_vector, lanes, Halide::TailStrategy::RoundUp).vectorize(in_vector);
    if (around != nullptr) stage.reorder(in_vector, var, *around);
  }

  /// An accumulator for each digit, each computed inside the loop of the next. Returns them all.
  std::vector<Func> accumulate(const std::string& name, const LoopNest& nest,
                               const std::vector<Digit>& digits, int lanes, bool peel,
                               const TermsAt& terms_at) {
    std::vector<Expr> base = nest.point();
    if (lanes > 1) base.insert(base.begin(), lane_);
    std::vector<Func> levels;
    for (std::size_t level = 0; level < digits.size(); ++level) {
      Halide::RDom domain(0, digits[level].radix, fmt::format("{}_digit{}", name, level));
      std::vector<Expr> point = base;
      std::vector<Expr> counted{domain.x};
      for (std::size_t outer = level + 1; outer < digits.size(); ++outer) {
        point.emplace_back(Var(fmt::format("digit{}", outer)));
        counted.push_back(point.back());
      }
      Terms terms;
      if (level == 0) {
        terms = terms_at(counted, lanes > 1 ? Expr(lane_) : Expr(0));
        if (terms.guard.defined()) domain.where(terms.guard);
      } else {
        counted.insert(counted.begin(), base.begin(), base.end());
        terms = {.values = from_tuple(levels.back(), counted, reduction_.dtypes),
                 .inside = {levels.back()}};
      }
      Func sum = named_func(fmt::format("{}_level{}", name, level));
      sum(point) = to_tuple(identities_);
      // The domain is named, since the terms of a broadcast do not mention it.
      const Values total = update(from_tuple(sum, point, reduction_.dtypes), terms.values);
      sum.function().define_update(point, to_tuple(total).as_vector(), domain.domain());

      if (lanes > 1 || nest.largest_block > 1) {
        const Var& var = lanes > 1 ? lane_ : nest.axes[0].var;
        sum.bound_extent(var, lanes > 1 ? lanes : nest.block);
        if (lanes == 1 && !is_const(nest.block)) sum.bound_storage(var, nest.largest_block);
        vectorise(sum, var, lanes > 1 ? lanes : nest.lanes, nullptr);
        vectorise(sum.update(), var, lanes > 1 ? lanes : nest.lanes, &domain.x);
      }
      sum.never_partition_all().update().never_partition_all();
      if (level == 0 && peel) sum.update().partition(domain.x, Halide::Partition::Auto);
      for (Func& source : terms.inside) source.compute_at(sum, domain.x);
      levels.push_back(sum);
    }
    return levels;
  }

  Func reduce(const std::string& name, LoopNest nest, const std::vector<Digit>& digits, int lanes,
              bool peel, const TermsAt& terms_at) {
    std::vector<Expr> radixes(digits.size());
    std::ranges::transform(digits, radixes.begin(), &Digit::radix);
    nest.work = work_of(radixes, lanes);
    std::vector<Func> in_block{accumulate(name, nest, digits, lanes, peel, terms_at).back()};

    std::vector<Expr> point = nest.point();
    if (lanes > 1) point.insert(point.begin(), lane_);
    // Lanes are combined in vectors down to four, and these one by one.
    while (lanes > 4) {
      const int fewer = std::max(lanes / 4, 4);
      Func fold = named_func(fmt::format("{}_lanes{}", name, fewer));
      fold(point) = to_tuple(combine_lanes(in_block.back(), point, lanes / fewer, fewer));
      fold.bound(lane_, 0, fewer).vectorize(lane_);
      in_block.push_back(fold);
      lanes = fewer;
    }
    if (lanes > 1) point[0] = 0;
    Func result = named_func(name);
    result(nest.point()) = to_tuple(combine_lanes(in_block.back(), point, lanes, 1));
    const Halide::LoopLevel each_block = schedule_nest(result, nest, sizes_);
    for (Func& func : in_block) func.compute_at(each_block);
    return result;
  }

  const Reduction& reduction_;
  DeferredMaths& maths_;
  RunTimeSizes& sizes_;
  /// The iterations of each reduced loop, a vector counting as one.
  std::vector<Expr> steps_;
  /// Innermost first.
  std::vector<Digit> digits_;
  Values identities_;
  bool idempotent_ = true;
  bool rounds_ = false;
  Var lane_{"lane"};
};

}  // namespace

Func define_reduction(const Reduction& reduction, DeferredMaths& maths, RunTimeSizes& sizes) {
  return ReductionBuilder(reduction, maths, sizes).build();
}

}  // namespace tenfold::halide
