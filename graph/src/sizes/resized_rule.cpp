#include "graph/src/sizes/resized_rule.h"

#include <optional>
#include <utility>
#include <vector>

#include "graph/src/calls/function_calls.h"
#include "graph/src/sizes/size_names.h"
#include "graph/src/sizes/size_reads.h"
#include "graph/src/sizes/substituted_constraint.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

using Types = std::vector<TensorType>;

/// Its tensors have the old types, and stand for ones that have the new.
class Resizer final : public Interpreter {
 public:
  explicit Resizer(const Substitution& sizes) : sizes_(sizes) {}
  Resizer(const Substitution& sizes, std::uint64_t resumed) : Interpreter(resumed), sizes_(sizes) {}

  /// Tensors that are not `defined` stay so, here and in `unwrap`.
  Tensors wrap(std::span<const Tensor> values, const Types& types) const {
    Tensors wrapped(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].defined()) wrapped[i] = wrap(values[i], types[i]);
    }
    return wrapped;
  }

  Tensors unwrap(const Refs<Tensor>& tensors) const {
    Tensors values;
    for (const Tensor& x : tensors) {
      values.push_back(x.defined() && owns(x) ? TensorImpl::of(x).inner : x);
    }
    return values;
  }

  /// Calls `function` with this interpreter active, and with hints for the old symbols.
  template <class Function>
  auto run(const Function& function) {
    const Substitution outer_hints = current_hints();
    Substitution hints;
    SizeNames names;
    for (const auto& [name, size] : sizes_) {
      names.avoid(symbol(name));
      if (const auto hint = hinted_value(size, outer_hints)) hints.emplace(name, *hint);
    }
    const HintScope hinted(hints);
    const InterpreterScope inside(this);
    return function();
  }

  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    const InterpreterScope outside(outer());
    if (op == Op::ReadSize) return read(map_sizes(attributes, resize_), operands[0]);
    return wrap(tenfold::bind(op, map_sizes(attributes, resize_), unwrap(operands)), result);
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    // A jitted function has symbols of its own.
    if (call->kind() == Call::Kind::Jit) {
      return replay_with_sizes(static_cast<const JitCall&>(*call).body(), operands);
    }
    if (call->kind() == Call::Kind::Custom) {
      const auto& custom = static_cast<const CustomCall&>(*call);
      if (!custom.is_traced()) {
        const auto [traced, all] = trace_custom(custom, operands);
        return apply_call(traced, all);
      }
    }
    if (const CallRef sized = with_sizes_read(call, operands); sized != call) {
      return apply_call(sized, operands);
    }
    const InterpreterScope outside(outer());
    const CallRef resized = call->with_sizes(sizes_);
    return wrap(bind_call(resized ? resized : call, unwrap(operands)), call->result_types());
  }

  void assume(Constraint constraint) override {
    if (auto open = substituted(constraint, sizes_)) require(outer(), std::move(*open));
  }

 private:
  /// The size must mean the same on both sides. Behind a barrier, a count gets a new symbol.
  Tensor read(const Attributes& limit, const Tensor& count) const {
    Tensor size = tenfold::bind(Op::ReadSize, limit, {count});
    if (resize_(size.shape()[0]) == size.shape()[0]) return size;
    return tenfold::bind(Op::ReadSize, limit, {tenfold::bind(Op::Barrier, {}, {count})});
  }

  Tensor wrap(const Tensor& value, const TensorType& type) const {
    Tensor inner = conformed(value, map_sizes(type.shape, resize_));
    if (type_of(inner) == type) return inner;
    Tensor x = make_traced(type, {number()});
    TensorImpl::of(x).inner = std::move(inner);
    return x;
  }

  const Substitution& sizes_;
  const SizeMap resize_ = [this](Dim size) { return substitute(size, sizes_); };
};

/// What the new rule and its pullbacks share.
struct Original {
  std::shared_ptr<const CustomRule> rule;
  Types arguments;
  Substitution sizes;
};

Duals resized_jvp(const Original& original, std::span<const Tensor> primals,
                  std::span<const Tensor> tangents) {
  Resizer resizer(original.sizes);
  const Duals given{resizer.wrap(primals, original.arguments),
                    resizer.wrap(tangents, original.arguments)};
  const Duals results =
      resizer.run([&] { return original.rule->jvp(given.primals, given.tangents); });
  return {resizer.unwrap(results.primals), resizer.unwrap(results.tangents)};
}

Pulled resized_vjp(const std::shared_ptr<const Original>& original,
                   std::span<const Tensor> primals) {
  Resizer resizer(original->sizes);
  const Tensors given = resizer.wrap(primals, original->arguments);
  Pulled pulled = resizer.run([&] { return original->rule->vjp(given); });
  return {resizer.unwrap(pulled.results),
          [original, number = resizer.number(), types = types_of(pulled.results),
           pull = std::move(pulled.pullback)](std::span<const Tensor> cotangents) {
            Resizer resumed(original->sizes, number);
            const Tensors wrapped = resumed.wrap(cotangents, types);
            return resumed.unwrap(resumed.run([&] { return pull(wrapped); }));
          }};
}

}  // namespace

std::shared_ptr<const CustomRule> resized_rule(const CustomCall& call, const Substitution& sizes) {
  const Types inputs = input_types(call.body());
  const auto original = std::make_shared<const Original>(
      Original{call.rule(), {inputs.begin() + call.captures(), inputs.end()}, sizes});
  auto rule = std::make_shared<CustomRule>(CustomRule{call.rule()->name});
  if (call.rule()->jvp) {
    rule->jvp = [original](std::span<const Tensor> primals, std::span<const Tensor> tangents) {
      return resized_jvp(*original, primals, tangents);
    };
  }
  if (call.rule()->vjp) {
    rule->vjp = [original](std::span<const Tensor> primals) {
      return resized_vjp(original, primals);
    };
  }
  return rule;
}

}  // namespace tenfold
