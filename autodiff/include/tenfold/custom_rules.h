#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/differentiated_call.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/detail/tree_call.h"

// Functions with derivative rules of their own. An argument that is a static value, such as a
// number for an `int` parameter, has no tangent or cotangent; these are JAX's `nondiff_argnums`.
//
// A rule may be called long after the call that it belongs to, by a backward pass or by a transform
// of a trace, so it must capture by value. Copies of the result share the function and its rules.

namespace tenfold {

struct CustomRuleOptions {
  /// What errors and printed graphs call the function.
  std::string name = "function";
};

namespace detail {

template <class Argument>
auto unless_static(const Argument& argument) {
  if constexpr (StaticValue<Argument>) {
    return std::tuple<>();
  } else {
    return std::tuple<Argument>(argument);
  }
}

template <class... Arguments>
auto without_static(const std::tuple<Arguments...>& arguments) {
  return std::apply(
      [](const auto&... each) { return std::tuple_cat(detail::unless_static(each)...); },
      arguments);
}

template <class Function, class... Arguments>
constexpr bool takes(const std::tuple<Arguments...>* /*type*/) {
  return std::is_invocable_v<Function&, const Arguments&...>;
}

/// What a rule remembers of one call. It holds no tensor, and changes only until the call returns.
template <class Arguments, class Result>
struct CustomSignature {
  Skeleton<Arguments> arguments;
  Skeleton<Result> result;

  /// Whichever of the function and its rule runs first gives the result its structure.
  template <class Given>
  std::vector<Tensor> split_result(std::string_view op, const Given& given) {
    return result.unify(detail::conform<Result>(given),
                        {op, "one of the results of the function and its rule", "the other"});
  }
};

template <class Rule>
struct JvpRules {
  static constexpr std::string_view op = "custom_jvp";
  static constexpr auto flat_transform = &detail::custom_jvp;

  Rule rule;

  template <class Arguments, class Result>
  static JvpRule flatten(std::shared_ptr<JvpRules> rules,
                         std::shared_ptr<CustomSignature<Arguments, Result>> signature) {
    return [rules = std::move(rules),
            signature = std::move(signature)](std::span<const Tensor> leaves) {
      const std::size_t count = signature->arguments.leaf_count();
      using Both = decltype(std::tuple_cat(std::declval<Arguments>(),
                                           detail::without_static(std::declval<Arguments>())));
      static_assert(takes<Rule>(static_cast<Both*>(nullptr)),
                    "The rule of custom_jvp must take the arguments, and then a tangent for each "
                    "that is not a static value, as in rule(x, y, dx, dy)");
      static_assert(TwoElements<ResultOf<Rule, Both>>,
                    "The rule of custom_jvp must return std::pair(result, tangent)");
      const auto [result, tangent] = detail::call_with(
          rules->rule,
          std::tuple_cat(signature->arguments.fill(leaves.first(count)),
                         detail::without_static(signature->arguments.fill(leaves.last(count)))));
      std::vector<Tensor> results = signature->split_result(op, result);
      return joined(std::move(results), signature->result.match(detail::conform<Result>(tangent),
                                                                {op, "the tangent", "the result"}));
    };
  }
};

template <class Forward, class Backward>
struct VjpRules {
  static constexpr std::string_view op = "custom_vjp";
  static constexpr auto flat_transform = &detail::custom_vjp;

  Forward forward;
  Backward backward;

  template <class Arguments, class Result>
  static VjpRule flatten(std::shared_ptr<VjpRules> rules,
                         std::shared_ptr<CustomSignature<Arguments, Result>> signature) {
    static_assert(takes<Forward>(static_cast<Arguments*>(nullptr)),
                  "The forward rule of custom_vjp must take what the function takes");
    static_assert(TwoElements<ResultOf<Forward, Arguments>>,
                  "The forward rule of custom_vjp must return std::pair(result, residuals)");
    return [rules = std::move(rules),
            signature = std::move(signature)](std::span<const Tensor> leaves) {
      auto both = detail::call_with(rules->forward, signature->arguments.fill(leaves));
      std::vector<Tensor> results = signature->split_result(op, std::get<0>(both));
      FlatPullback pullback = [rules, signature, residuals = std::get<1>(std::move(both))](
                                  std::span<const Tensor> cotangents) {
        return rules->pull_back(*signature, residuals, signature->result.fill(cotangents));
      };
      return std::pair(std::move(results), std::move(pullback));
    };
  }

  template <class Arguments, class Result, class Residuals>
  std::vector<Tensor> pull_back(const CustomSignature<Arguments, Result>& signature,
                                const Residuals& residuals, const Result& cotangent) {
    static_assert(std::is_invocable_v<Backward&, const Residuals&, const Result&>,
                  "The backward rule of custom_vjp must take the residuals, and then the cotangent "
                  "of the result");
    const std::vector<Tensor> blanks(signature.arguments.leaf_count());
    return std::apply(
        [&]<class... Primals>(const Primals&... primals) {
          using Cotangents = typename OneOrTuple<Primals...>::Type;
          Skeleton<Cotangents> expected;
          expected.split(Cotangents(primals...));
          return expected.match(detail::conform<Cotangents>(backward(residuals, cotangent)),
                                {op, "the cotangent", "its argument"});
        },
        detail::without_static(signature.arguments.fill(blanks)));
  }
};

template <class Function, class Rules>
class WithCustomRules {
 public:
  WithCustomRules(Function function, Rules rules, std::string name)
      : state_(std::make_shared<State>(
            State{std::move(function), std::move(rules), std::move(name)})) {}
  // With no move operations, a handle is never left empty.
  WithCustomRules(const WithCustomRules&) = default;
  WithCustomRules& operator=(const WithCustomRules&) = default;

  template <class... Given>
    requires TraceableWith<Function, Given...>
  ResultOf<Function, ArgumentsFor<Function, Given...>> operator()(const Given&... given) const {
    using Arguments = ArgumentsFor<Function, Given...>;
    const auto signature =
        std::make_shared<CustomSignature<Arguments, ResultOf<Function, Arguments>>>();
    const std::vector<Tensor> leaves =
        signature->arguments.split(detail::pass_arguments<Function>(given...));
    const auto flat = [&](std::span<const Tensor> stand_ins) {
      return signature->split_result(
          Rules::op, detail::call_with(state_->function, signature->arguments.fill(stand_ins)));
    };
    return signature->result.fill(Rules::flat_transform(
        state_->name, TensorReference(flat),
        Rules::flatten(std::shared_ptr<Rules>(state_, &state_->rules), signature), leaves));
  }

 private:
  struct State {
    Function function;
    Rules rules;
    std::string name;
  };

  std::shared_ptr<State> state_;
};

}  // namespace detail

/// `function`, differentiated in both modes by `rule(arguments..., tangents...)`. That gives a
/// std::pair of the result and its tangent, which must be linear in the tangents.
template <class Function, class Rule>
auto custom_jvp(Function function, Rule rule, const CustomRuleOptions& options = {}) {
  return detail::WithCustomRules<Function, detail::JvpRules<Rule>>(std::move(function),
                                                                   {std::move(rule)}, options.name);
}

/// `function`, with a reverse mode of its own. `forward(arguments...)` gives a std::pair of the
/// result and any copyable residuals. `backward(residuals, cotangent)` gives Jᴴ `cotangent`: the
/// cotangent of the argument, or a std::tuple if there are several, with `Tensor()` for zeros.
template <class Function, class Forward, class Backward>
auto custom_vjp(Function function, Forward forward, Backward backward,
                const CustomRuleOptions& options = {}) {
  return detail::WithCustomRules<Function, detail::VjpRules<Forward, Backward>>(
      std::move(function), {std::move(forward), std::move(backward)}, options.name);
}

}  // namespace tenfold
