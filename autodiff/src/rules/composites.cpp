#include <limits>
#include <utility>

#include "autodiff/src/modes/forward.h"
#include "autodiff/src/modes/reverse.h"
#include "autodiff/src/rules/elementwise.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/composite.h"

// A composite's rule stands beside its definition. This file only applies it.

namespace tenfold {
namespace {

const CompositeAttributes& attributes_of(const Signature& signature) {
  return std::get<CompositeAttributes>(signature.attributes);
}

const CompositeRule& rule_of(const Signature& signature) {
  return attributes_of(signature).definition->rule;
}

CompositeUse composite_use(const Application& use) {
  return {attributes_of(use), use.operands, use.result};
}

Tensor partial(const Application& use, std::size_t operand) {
  return rule_of(use).partial(composite_use(use), operand);
}

Tensors copies_of(const Refs<Tensor>& tensors) {
  Tensors copies;
  for (const Tensor& x : tensors) copies.push_back(x);
  return copies;
}

TraceFunction decomposition(const Application& use) {
  return [&attributes = attributes_of(use)](std::span<const Tensor> operands) {
    return Tensors{attributes.definition->decompose(attributes, operands)};
  };
}

Reads reads_composite(const Signature& signature, std::size_t /*operand*/) {
  const CompositeRule& rule = rule_of(signature);
  if (rule.partial != nullptr || rule.tangent != nullptr) {
    return {rule.reads_operands, rule.reads_result};
  }
  const std::size_t count = signature.types.size();
  ensure(count <= std::numeric_limits<std::uint8_t>::digits,
         "a composite with no rule has few enough operands to read them all");
  return {.operands = static_cast<std::uint8_t>((1U << count) - 1)};
}

Tensor push_composite(const Application& use, const Refs<Tensor>& tangents) {
  const CompositeRule& rule = rule_of(use);
  if (rule.partial != nullptr) return push_partials(partial, use, tangents);
  if (rule.tangent != nullptr) return rule.tangent(composite_use(use), tangents[0]);
  return run_forward(decomposition(use), copies_of(use.operands), copies_of(tangents)).tangents[0];
}

Tensor transposed_tangent(const Application& use, const Tensor& cotangent) {
  const auto linear = [&](std::span<const Tensor> tangents) {
    return Tensors{rule_of(use).tangent(composite_use(use), tangents[0])};
  };
  return transpose(attributes_of(use).definition->name, linear, {&use.types[0], 1}, Sweeps::One)
      .pullback({&cotangent, 1})[0];
}

void pull_composite(const Application& use, const Tensor& cotangent, const Mask& wanted,
                    std::span<Tensor> cotangents) {
  const CompositeRule& rule = rule_of(use);
  if (rule.partial != nullptr) {
    pull_partials(partial, use, cotangent, wanted, cotangents);
  } else if (rule.cotangent != nullptr) {
    cotangents[0] = rule.cotangent(composite_use(use), cotangent);
  } else if (rule.tangent != nullptr) {
    cotangents[0] = transposed_tangent(use, cotangent);
  } else {
    Tensors found = run_reverse(decomposition(use), copies_of(use.operands), wanted, Sweeps::One)
                        .pullback({&cotangent, 1});
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (wanted[i]) cotangents[i] = std::move(found[i]);
    }
  }
}

}  // namespace

constexpr Rule composite_rule{reads_composite, push_composite, pull_composite};

}  // namespace tenfold
