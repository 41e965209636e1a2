#include "graph/src/files/saved_rule.h"

#include <algorithm>
#include <utility>

#include "graph/src/passes/passes.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/creation.h"

namespace tenfold {
namespace {

using Types = std::vector<TensorType>;

Types followed_by_inexact(Types first, const Types& second) {
  std::ranges::copy_if(second, std::back_inserter(first),
                       [](const TensorType& type) { return is_inexact(type.dtype); });
  return first;
}

/// A tensor for each type, from those of the inexact ones.
Tensors spread(std::span<const Tensor> inexact, const Types& types) {
  Tensors all;
  auto next = inexact.begin();
  for (const TensorType& type : types) all.push_back(is_inexact(type.dtype) ? *next++ : Tensor());
  return all;
}

void append_present(const Tensors& linear, Tensors& outputs, std::vector<int>& present) {
  for (const Tensor& x : linear) {
    present.push_back(x.defined() ? 1 : 0);
    if (x.defined()) outputs.push_back(x);
  }
}

/// The rule may be applied at other sizes, which it can learn only from its arguments.
Graph trace_part(const std::string& name, const Types& inputs, const TraceFunction& function) {
  Graph graph = remove_dead_code(trace_closed(name, inputs, function));
  Tensors stand_ins;
  for (const TensorType& type : inputs) stand_ins.push_back(make_traced(type, {1}));
  const Substitution known = sizes_for(graph, stand_ins);
  for (const Dim size : symbols_of(graph)) {
    if (known.contains(to_string(size))) continue;
    fail<UnsupportedError>("it uses the size {}, which its arguments do not tell", size);
  }
  return graph;
}

SavedRule trace_jvp(const CustomRule& rule, const Types& primals) {
  SavedRule saved{SavedRule::Kind::Jvp, rule.name};
  saved.linear = trace_part(rule.name, followed_by_inexact(primals, primals), [&](auto all) {
    Duals duals = rule.jvp(all.first(primals.size()), spread(all.subspan(primals.size()), primals));
    append_present(duals.tangents, duals.primals, saved.present);
    return duals.primals;
  });
  return saved;
}

/// The pullback computes what it needs from the primals again, so no residual has to be told apart.
SavedRule trace_vjp(const CustomRule& rule, const Types& primals) {
  SavedRule saved{SavedRule::Kind::Vjp, rule.name};
  saved.forward = trace_part(rule.name, primals, [&](auto all) { return rule.vjp(all).results; });
  const Types results = output_types(saved.forward);
  saved.linear = trace_part(rule.name, followed_by_inexact(primals, results), [&](auto all) {
    const Pulled pulled = rule.vjp(all.first(primals.size()));
    Tensors outputs;
    append_present(pulled.pullback(spread(all.subspan(primals.size()), results)), outputs,
                   saved.present);
    return outputs;
  });
  return saved;
}

/// Gives the other outputs of `saved.linear`, and all its tangents or cotangents.
Duals apply_linear(const SavedRule& saved, Tensors arguments, std::span<const Tensor> given,
                   const Types& types) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto& [dtype, shape, device] = types[i];
    if (!is_inexact(dtype)) continue;
    arguments.push_back(given[i].defined() ? given[i] : zeros(shape, dtype, device));
  }
  const Tensors outputs = replay_with_sizes(saved.linear, arguments);
  auto next = outputs.end() - std::ranges::count(saved.present, 1);
  Duals duals{{outputs.begin(), next}, {}};
  for (const int is_present : saved.present) {
    duals.tangents.push_back(is_present == 1 ? *next++ : Tensor());
  }
  return duals;
}

}  // namespace

SavedRule trace_rule(const CustomCall& call) try {
  Types primals = input_types(call.body());
  primals.erase(primals.begin(), primals.begin() + call.captures());
  const CustomRule& rule = *call.rule();
  return rule.jvp ? trace_jvp(rule, primals) : trace_vjp(rule, primals);
} catch (const MemoryError&) {
  throw;
} catch (const Error& error) {
  return {.name = call.rule()->name, .reason = fmt::format("tracing it failed: {}", error.what())};
}

std::shared_ptr<const CustomRule> rule_of(SavedRule saved) {
  CustomRule rule{saved.name};
  const auto kept = std::make_shared<const SavedRule>(std::move(saved));
  if (kept->kind == SavedRule::Kind::Vjp) {
    rule.vjp = [kept](std::span<const Tensor> primals) {
      Tensors held(primals.size());
      std::ranges::transform(primals, held.begin(), owned);
      Tensors results = replay_with_sizes(kept->forward, primals);
      auto pullback = [kept, held, types = types_of(results)](std::span<const Tensor> cotangents) {
        return apply_linear(*kept, held, cotangents, types).tangents;
      };
      return Pulled{std::move(results), std::move(pullback)};
    };
  } else {
    rule.jvp = [kept](std::span<const Tensor> primals, std::span<const Tensor> tangents) {
      if (kept->kind == SavedRule::Kind::Lost) {
        fail<UnsupportedError>(
            "{}: its custom rule was not saved with the graph, since {}; differentiate the "
            "function before saving it",
            kept->name, kept->reason);
      }
      return apply_linear(*kept, {primals.begin(), primals.end()}, tangents, types_of(primals));
    };
  }
  return std::make_shared<const CustomRule>(std::move(rule));
}

}  // namespace tenfold
