#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/detail/tree_call.h"
#include "tenfold/operand.h"

// Branches and loops that are ops, so that they may depend on traced values, and a loop is compiled
// once whatever its trip count. Each function that is passed is traced before the call returns,
// perhaps more than once, and never later. It may capture tensors, which are differentiated too.
//
// A carry is a tree whose structure, static values, dtypes and shapes never change. A number that
// is the carry, or lies in tuples and pairs that are, becomes a weak tensor, and takes the dtype
// that the body gives it. Such numbers become tensors in what a branch gives or a scan stacks too.

namespace tenfold {
namespace detail {

template <class Tree>
struct Carried {
  using Type = std::conditional_t<PlainNumber<Tree>, Tensor, Tree>;
};
template <template <class...> class Tuple, class... Elements>
  requires TupleOrPair<Tuple<Elements...>>
struct Carried<Tuple<Elements...>> {
  using Type = Tuple<typename Carried<std::remove_cvref_t<Elements>>::Type...>;
};

/// The state of a loop, as a tree for the user and as flat tensors for the op.
template <class Initial>
class Carry {
 public:
  using Tree = typename Carried<Initial>::Type;

  Carry(std::string_view op, const Initial& initial)
      : op_(op), first_(skeleton_.split(detail::conform<Tree>(initial))) {}

  std::span<const Tensor> first() const { return first_; }
  // The result is constant so that a body is given what every transformed function is.
  const Tree fill(std::span<const Tensor> leaves) const { return skeleton_.fill(leaves); }

  template <class Next>
  std::vector<Tensor> match(const Next& next) const {
    return skeleton_.match(detail::conform<Tree>(next), {op_, "the next carry", "the first"});
  }

 private:
  std::string_view op_;
  Skeleton<Tree> skeleton_;
  std::vector<Tensor> first_;
};

}  // namespace detail

/// `if_true(operands...)` or `if_false(operands...)`, which give trees of one structure and of the
/// same dtypes and shapes. `predicate` has rank 0, and anything but zero is true.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Operand& predicate, IfTrue&& if_true, IfFalse&& if_false,
          const Operands&... operands) {
  using Arguments = detail::ArgumentsFor<IfTrue, Operands...>;
  static_assert(std::is_same_v<Arguments, detail::ArgumentsFor<IfFalse, Operands...>>,
                "Both branches of cond must take the operands, and the same ones as tensors");
  detail::Skeleton<Arguments> arguments;
  const std::vector<Tensor> leaves = arguments.split(detail::pass_arguments<IfTrue>(operands...));
  using Result = typename detail::Carried<detail::ResultOf<IfTrue, Arguments>>::Type;
  detail::Skeleton<Result> result;
  const auto flatten = [&](auto& branch) {
    return [&](std::span<const Tensor> stand_ins) {
      return result.unify(
          detail::conform<Result>(detail::call_with(branch, arguments.fill(stand_ins))),
          {"cond", "the result of one branch", "that of the other"});
    };
  };
  return result.fill(detail::cond(predicate, detail::TensorReference(flatten(if_true)),
                                  detail::TensorReference(flatten(if_false)), leaves));
}

/// `carry = body(carry)` for as long as `condition(carry)`, a bool tensor of rank 0, is true. It
/// has no reverse mode, since its trip count is not known: use `scan` or `fori_loop` for that.
template <class Condition, class Body, class Initial>
auto while_loop(Condition&& condition, Body&& body, const Initial& initial) {
  using Carry = typename detail::Carry<Initial>::Tree;
  static_assert(std::is_invocable_r_v<Tensor, Condition&, const Carry&>,
                "The condition of while_loop must take the carry and return a Tensor. Numbers in a "
                "tuple or pair are carried as tensors; in a struct, make them tensors yourself");
  static_assert(std::is_invocable_v<Body&, const Carry&>,
                "The body of while_loop must take the carry, by value or by const reference");
  const detail::Carry<Initial> carry("while_loop", initial);
  const auto test = [&](std::span<const Tensor> leaves) {
    return std::vector<Tensor>{condition(carry.fill(leaves))};
  };
  const auto step = [&](std::span<const Tensor> leaves) {
    return carry.match(body(carry.fill(leaves)));
  };
  return carry.fill(detail::while_loop(detail::TensorReference(test), detail::TensorReference(step),
                                       carry.first()));
}

/// `carry = body(i, carry)` for each integer tensor `i` from `lower` up to, but not with, `upper`.
/// It has reverse mode unless a bound is traced.
template <class Body, class Initial>
auto fori_loop(const Operand& lower, const Operand& upper, Body&& body, const Initial& initial) {
  using Carry = typename detail::Carry<Initial>::Tree;
  static_assert(std::is_invocable_v<Body&, const Tensor&, const Carry&>,
                "The body of fori_loop must take the index, as a Tensor, and then the carry");
  const detail::Carry<Initial> carry("fori_loop", initial);
  const auto step = [&](std::span<const Tensor> leaves) {
    return carry.match(body(leaves.front(), carry.fill(leaves.subspan(1))));
  };
  return carry.fill(detail::fori_loop(lower, upper, detail::TensorReference(step), carry.first()));
}

/// `std::tie(carry, y) = step(carry, x)` for each slice `x` along the first axis of the tensors of
/// `sequences`. Gives a pair of the last carry and the `y`s, stacked along a new first axis.
/// `std::nullopt` stands for no sequences, given `options.length`, and for no `y`.
template <class Step, class Initial, class Sequences>
auto scan(Step&& step, const Initial& initial, const Sequences& sequences,
          const ScanOptions& options = {}) {
  using Carry = typename detail::Carry<Initial>::Tree;
  static_assert(std::is_invocable_v<Step&, const Carry&, const Sequences&>,
                "The step of scan must take the carry and then a slice of the sequences");
  using Both = detail::ResultOf<Step, std::tuple<Carry, Sequences>>;
  static_assert(detail::TwoElements<Both>,
                "The step of scan must return std::pair(carry, y); with nothing to stack, return "
                "std::pair(carry, std::nullopt)");
  using Stacked = typename detail::Carried<std::tuple_element_t<1, Both>>::Type;

  const detail::Carry<Initial> carry("scan", initial);
  const std::size_t carried = carry.first().size();
  detail::Skeleton<Sequences> slices;
  detail::Skeleton<Stacked> stacked;
  const auto flat_step = [&](std::span<const Tensor> leaves) {
    const Sequences slice = slices.fill(leaves.subspan(carried));
    const auto [next, y] = step(carry.fill(leaves.first(carried)), slice);
    return detail::joined(carry.match(next), stacked.split(detail::conform<Stacked>(y)));
  };
  const std::vector<Tensor> results = detail::scan(detail::TensorReference(flat_step),
                                                   carry.first(), slices.split(sequences), options);
  const std::span<const Tensor> all = results;
  return std::pair<Carry, Stacked>(carry.fill(all.first(carried)),
                                   stacked.fill(all.subspan(carried)));
}

}  // namespace tenfold
