#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "autodiff/tests/flat_cases.h"
#include "tenfold/composites.h"
#include "tenfold/detail/weak_tensor.h"

// Functions with control flow beside the same ones without, and transforms of them. All take and
// give three floats, so that they compose in any order.

namespace tenfold::flat_cases {

using ScanFunction = List (*)(const detail::TensorFunction&, Span, Span, const ScanOptions&);
using CondFunction = List (*)(const Operand&, const detail::TensorFunction&,
                              const detail::TensorFunction&, Span);

inline List unrolled_scan(const detail::TensorFunction& step, Span carries, Span sequences,
                          const ScanOptions& options) {
  const std::int64_t length = options.length ? options.length->value() : sequences[0].size(0);
  List state(carries.begin(), carries.end());
  std::vector<List> slices;
  for (std::int64_t done = 0; done < length; ++done) {
    const std::int64_t i = options.reverse ? length - 1 - done : done;
    for (const Tensor& sequence : sequences) state.push_back(sequence[i]);
    state = step(state);
    slices.resize(state.size() - carries.size(), List(length));
    for (std::size_t k = 0; k < slices.size(); ++k) slices[k][i] = state[carries.size() + k];
    state.resize(carries.size());
  }
  for (const List& each : slices) state.push_back(stack(each));
  return state;
}

inline List selected(const Operand& predicate, const detail::TensorFunction& if_true,
                     const detail::TensorFunction& if_false, Span operands) {
  List results = if_true(operands);
  const List others = if_false(operands);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = where(predicate, results[i], others[i]);
  }
  return results;
}

inline List called(const detail::TensorFunction& function, Span arguments) {
  return function(arguments);
}

/// The ops themselves, or plain code with the same meaning.
struct Flow {
  ScanFunction scan;
  CondFunction cond;
  decltype(&called) checkpoint;
};

inline constexpr Flow real_flow{detail::scan, detail::cond, detail::checkpoint};
inline constexpr Flow plain_flow{unrolled_scan, selected, called};

inline Tensor weights() { return tensor({1.0, -2.0, 0.5}); }
inline Tensor outer(const Tensor& a, const Tensor& b) { return a[{Slice{}, newaxis}] * b; }

/// The identity, with twice its derivative.
inline Tensor steepened(const Tensor& x) {
  return detail::custom_jvp(
      "steepened", [](Span y) { return List{y[0]}; },
      [](Span y) { return List{steepened(y[0]), 2 * y[1]}; }, {&x, 1})[0];
}

/// The sine, with three times its derivative.
inline Tensor steep_sine(const Tensor& x) {
  const auto rule = [](Span y) {
    return std::pair<List, detail::FlatPullback>(
        {sin(y[0])}, [slope = 3 * cos(y[0])](Span g) { return List{g[0] * slope}; });
  };
  return detail::custom_vjp("steep_sine", [](Span y) { return List{sin(y[0])}; }, rule, {&x, 1})[0];
}

inline Tensor recurrent_net(const Flow& flow, const Tensor& x, const ScanOptions& options) {
  const Tensor matrix = outer(x, weights());
  const auto step = [&](Span s) {
    const Tensor h = tanh(matmul(matrix_transpose(0.3 * matrix), s[0]) + s[1]);
    return List{h, h * s[0]};
  };
  const List results = flow.scan(step, {&x, 1}, List{outer(linspace(-1, 1, 7), x)}, options);
  return results[0] + matmul(arange(7.0), results[1]);
}

/// A derivative takes two steps to get from the last carry to the first, and never to the counter.
inline Tensor shift_register(const Flow& flow, const Tensor& x) {
  const auto step = [](Span s) {
    return List{s[1] * s[0], sin(s[2]), s[2] * s[3], s[3] + 1, weights()};
  };
  const List results =
      flow.scan(step, List{weights(), weights(), x, scalar(1), x}, {}, {.length = 4});
  return results[0] + results[4];
}

inline Tensor complex_orbit(const Flow& flow, const Tensor& x) {
  const Tensor c = complex(x, flip(x)) * 0.3;
  const auto step = [&](Span s) {
    return List{(s[0] * conj(s[0]) * s[0] * 0.2) + exp(c), abs(s[0])};
  };
  const List results = flow.scan(step, {&c, 1}, {}, {.length = 3, .reverse = true});
  return imag(results[0]) + results[1][0];
}

inline Tensor branch(const Flow& flow, const Tensor& x) {
  const List results = flow.cond(
      x[0] > 0, [&](Span y) { return List{exp(y[0]) * x, weights(), scalar(1)}; },
      [&](Span y) { return List{matmul(outer(x, x), tanh(y[0])), softmax(x), scalar(2)}; },
      List{sin(x)});
  return (results[0] * results[1]) * results[2];
}

inline Tensor elementwise_branch(const Flow& flow, const Tensor& x) {
  return flow.cond(
      sum(x) > 0, [](Span y) { return List{y[0] * sin(y[0])}; },
      [](Span y) { return List{exp(y[0])}; }, {&x, 1})[0];
}

/// Elements of a capture are read in nested loops, in a branch and behind a checkpoint.
inline Tensor nested_reads(const Flow& flow, const Tensor& x) {
  const Tensor order = tensor<std::int64_t>({2, 0, 2});
  const auto row = [&](Span r) {
    const auto column = [&](Span c) {
      const List term = flow.cond(
          c[0] > 0.2, [&](Span) { return List{x[c[1]] * x[r[1]]}; },
          [&](Span) { return List{exp(x)[c[1]]}; }, {});
      return flow.checkpoint([&](Span t) { return List{sin(c[0] + t[0] + x[c[1]])}; }, term);
    };
    const Tensor total = flow.scan(column, List{r[0] * x[r[1]]}, {&order, 1}, {})[0];
    return List{total, total};
  };
  return flow.scan(row, List{sum(x)}, List{arange(3)}, {})[1];
}

inline Tensor updates(const Flow& flow, const Tensor& x) {
  const auto step = [](Span s) {
    return List{s[0].at(s[1]).set(s[0][s[1] - 1] * sin(s[0][s[1]]))};
  };
  return flow.scan(step, {&x, 1}, List{arange(3)}, {})[0];
}

inline Tensor custom_rules(const Flow& flow, const Tensor& x) {
  const auto step = [&](Span s) {
    return List{(steepened(s[0]) * stop_gradient(s[0] * x)) + (steep_sine(s[0]) * steepened(x))};
  };
  return flow.scan(step, {&x, 1}, {}, {.length = 2})[0];
}

inline Tensor nested_checkpoints(const Flow& flow, const Tensor& x) {
  const auto inner = [&](Span y) { return List{tanh(y[0] * x), y[0], weights()}; };
  const auto both = [&](Span y) {
    const List results = flow.checkpoint(inner, List{exp(y[0])});
    return List{results[0] * results[1] * results[2], cos(x)};
  };
  return flow.checkpoint(both, List{x * x})[0];
}

struct FlowCase {
  const char* name;
  Tensor (*function)(const Flow& flow, const Tensor& x);

  Function with(const Flow& flow) const {
    return [&flow, f = function](const Tensor& x) { return f(flow, x); };
  }
};

inline constexpr FlowCase flow_cases[] = {
    {"RecurrentNet", [](const Flow& flow, const Tensor& x) { return recurrent_net(flow, x, {}); }},
    {"CheckpointedNet",
     [](const Flow& flow, const Tensor& x) {
       return recurrent_net(flow, x, {.reverse = true, .checkpoints = 2});
     }},
    {"ShiftRegister", shift_register},
    {"ComplexOrbit", complex_orbit},
    {"Branch", branch},
    {"ElementwiseBranch", elementwise_branch},
    {"NestedReads", nested_reads},
    {"Updates", updates},
    {"CustomRules", custom_rules},
    {"NestedCheckpoints", nested_checkpoints},
};

inline std::string name_of_case(const testing::TestParamInfo<FlowCase>& info) {
  return info.param.name;
}

// The directions depend on the argument, so that higher derivatives go through them too.

inline Function pushed(const Function& f) {
  return [f](const Tensor& x) {
    return detail::jvp("jvp", flat(f), {&x, 1}, List{weights() + x}).derivatives[0];
  };
}

inline Function pulled(const Function& f) {
  return [f](const Tensor& x) {
    return detail::vjp("vjp", flat(f), {&x, 1}).second(List{weights() + x})[0];
  };
}

/// Over items that take different branches.
inline Function batched(const Function& f) {
  return [f](const Tensor& x) { return matmul(weights(), mapped(f)(stack({x, -x, flip(x)}))); };
}

/// `pulled`, by the tape. The argument is a leaf.
inline Tensor taped_pull(const Tensor& y, const Tensor& x, bool create_graph) {
  x.clear_grad();
  y.backward({.seed = weights() + x, .create_graph = create_graph});
  Tensor gradient = x.grad();
  x.clear_grad();
  return gradient;
}

struct Transform {
  const char* name;
  Function (*apply)(const Function&);
};

inline constexpr Transform transforms[] = {{"jvp", pushed}, {"vjp", pulled}, {"vmap", batched}};

inline Tensor sample() { return tensor({0.7, 0.4, -0.3}); }

inline testing::AssertionResult agree(const Tensor& found, const Tensor& expected) {
  const Tensor error = abs(found.detach() - expected.detach());
  if (found.shape() == expected.shape() &&
      all(error <= 1e-12 * (1 + sum(abs(expected.detach())))).item<bool>()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << found << " is not " << expected;
}

}  // namespace tenfold::flat_cases
