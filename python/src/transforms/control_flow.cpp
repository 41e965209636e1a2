#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/trees/pattern.h"
#include "tenfold/detail/flat_control_flow.h"

namespace tenfold::python {
namespace {

using Span = std::span<const Tensor>;

/// What a loop passes from each step to the next.
class Carry {
 public:
  Carry(std::string_view op, nb::handle initial)
      : op_(op), initial_({.op = op, .root = "the carry"}, initial), pattern_(initial_) {}

  Span initial() const { return initial_.leaves; }
  nb::object rebuild(Span leaves) const { return initial_.structure.rebuild(leaves); }

  std::vector<Tensor> next(nb::handle returned) const {
    return pattern_.match(returned, {op_, "the carry that the body returns", "the initial carry",
                                     "a carry keeps its structure, shape and dtype, so start with "
                                     "one like the result, padded if it would grow"});
  }

 private:
  std::string_view op_;
  Flattener initial_;
  Pattern pattern_;
};

nb::object cond(const HeldOperand& predicate, nb::handle if_true, nb::handle if_false,
                const nb::args& given) {
  const Flattener operands({.op = "cond", .root = "operands", .keeps_objects = true}, given);
  std::optional<Pattern> result;
  const auto branch = [&](nb::handle function, const char* own_name, const char* other_name) {
    check_callable("cond", function);
    return callback([&, function, own_name, other_name](Span leaves) {
      const nb::object returned = call_with(function, operands.structure, leaves);
      if (!result) result.emplace(Flattener({.op = "cond", .root = "the result"}, returned));
      return result->match(returned,
                           {"cond", own_name, other_name, "make both branches return the same"});
    });
  };
  const char* const names[] = {"the result of true_fun", "the result of false_fun"};
  const auto first = branch(if_true, names[0], names[1]);
  const auto second = branch(if_false, names[1], names[0]);
  const std::vector<Tensor> leaves = without_gil(
      [&] { return detail::cond(predicate.operand(), first, second, operands.leaves); });
  return result.value().structure().rebuild(leaves);
}

nb::object while_loop(nb::handle condition, nb::handle body, nb::handle initial) {
  check_callable("while_loop", condition);
  check_callable("while_loop", body);
  const Carry carry("while_loop", initial);
  const auto test = callback([&](Span leaves) {
    const nb::object returned = call_with(condition, nb::make_tuple(carry.rebuild(leaves)));
    Flattener verdict(result_of("while_loop"), returned);
    if (!verdict.structure.is_leaf()) {
      throw DTypeError("while_loop: cond_fun must return one bool, not the structure " +
                       outline(returned));
    }
    return std::move(verdict.leaves);
  });
  const auto step = callback([&](Span leaves) {
    return carry.next(call_with(body, nb::make_tuple(carry.rebuild(leaves))));
  });
  return carry.rebuild(
      without_gil([&] { return detail::while_loop(test, step, carry.initial()); }));
}

nb::object fori_loop(const HeldOperand& lower, const HeldOperand& upper, nb::handle body,
                     nb::handle initial) {
  check_callable("fori_loop", body);
  const Carry carry("fori_loop", initial);
  const auto step = callback([&](Span leaves) {
    return carry.next(call_with(body, nb::make_tuple(leaves[0], carry.rebuild(leaves.subspan(1)))));
  });
  return carry.rebuild(without_gil(
      [&] { return detail::fori_loop(lower.operand(), upper.operand(), step, carry.initial()); }));
}

nb::object scan(nb::handle body, nb::handle initial, nb::handle xs, std::optional<Dim> length,
                nb::handle reverse, std::optional<std::int64_t> checkpoints) {
  check_callable("scan", body);
  const Carry carry("scan", initial);
  const std::size_t carries = carry.initial().size();
  const Flattener sequences({.op = "scan", .root = "xs"}, xs);
  Structure stacked;
  const auto step = callback([&](Span leaves) {
    const nb::object returned =
        call_with(body, nb::make_tuple(carry.rebuild(leaves),
                                       sequences.structure.rebuild(leaves.subspan(carries))));
    const auto [next, output] =
        as_pair("scan", returned, "f must return a pair (carry, y), in which y may be None");
    std::vector<Tensor> results = carry.next(next);
    Flattener slices({.op = "scan", .root = "y", .leaves = Leaves::Ordinary}, output);
    stacked = std::move(slices.structure);
    results.insert(results.end(), slices.leaves.begin(), slices.leaves.end());
    return results;
  });
  const ScanOptions options{length, from_python<bool>(reverse), checkpoints};
  const std::vector<Tensor> leaves =
      without_gil([&] { return detail::scan(step, carry.initial(), sequences.leaves, options); });
  return nb::make_tuple(carry.rebuild(leaves), stacked.rebuild(Span(leaves).subspan(carries)));
}

}  // namespace

void bind_control_flow(nb::module_& module) {
  module.def(
      "cond", cond, "pred"_a, "true_fun"_a, "false_fun"_a, "operands"_a,
      nb::sig("def cond(pred: numpy.typing.ArrayLike, true_fun: Callable[..., _Result], "
              "false_fun: Callable[..., _Result], *operands: Any) -> _Result"),
      "`true_fun(*operands) if pred else false_fun(*operands)`, for a `pred` of rank 0 that\n"
      "may be traced. Both must return the same structure, dtypes and shapes.");
  module.def(
      "while_loop", while_loop, "cond_fun"_a, "body_fun"_a, "init_val"_a.none(),
      nb::sig("def while_loop(cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], "
              "_Result], init_val: Any) -> _Result"),
      "Replaces the carry by `body_fun(carry)` while `cond_fun(carry)`, and gives the last.\n\n"
      "The carry keeps its structure, dtypes and shapes. There is no reverse mode: use\n"
      "`scan` or `fori_loop`.");
  module.def("fori_loop", fori_loop, "lower"_a, "upper"_a, "body_fun"_a, "init_val"_a.none(),
             nb::sig("def fori_loop(lower: numpy.typing.ArrayLike, upper: numpy.typing.ArrayLike, "
                     "body_fun: Callable[[Any, Any], _Result], init_val: Any) -> _Result"),
             "Replaces the carry by `body_fun(i, carry)` for each `i` in `range(lower, upper)`.\n\n"
             "It is a `scan`, unless a bound is a traced tensor: then it is a `while_loop`.");
  module.def(
      "scan", scan, "f"_a, "init"_a.none(), "xs"_a = nb::none(), "length"_a = nb::none(),
      "reverse"_a = false, nb::kw_only(), "checkpoints"_a = nb::none(),
      nb::sig("def scan(f: Callable[[Any, Any], tuple[_Tree, _Result]], init: Any, xs: Any = "
              "None, length: int | None = None, reverse: bool = False, *, checkpoints: int "
              "| None = None) -> tuple[_Tree, _Result]"),
      "Runs `carry, y = f(carry, x)` for each slice `x` along axis 0 of the tree `xs`, and\n"
      "gives `(the last carry, the ys stacked)`.\n\n"
      "`length` is needed if `xs` is None. With `checkpoints=c`, reverse mode holds about\n"
      "c log_c(steps) carries and computes the rest again.");
}

}  // namespace tenfold::python
