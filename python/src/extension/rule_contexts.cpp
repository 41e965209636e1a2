#include "python/src/extension/rule_contexts.h"

#include <string>
#include <utility>
#include <vector>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"
#include "python/src/extension/attributes.h"

namespace tenfold::python {
namespace {

struct RuleFacts {
  explicit RuleFacts(const RuleContext& context)
      : op(context.op()),
        attributes(context.attributes()),
        device(context.device()),
        operands(context.operands().begin(), context.operands().end()) {
    for (int i = 0; i < context.operand_count(); ++i) {
      operand_specs.push_back(context.operand_spec(i));
    }
    for (int i = 0; i < context.result_count(); ++i) result_specs.push_back(context.result_spec(i));
  }

  Extension op;
  ExtensionAttributes attributes;
  Device device;
  std::vector<Tensor> operands;
  std::vector<TensorSpec> operand_specs;
  std::vector<TensorSpec> result_specs;
};

struct JvpFacts : RuleFacts {
  using RuleFacts::RuleFacts;

  std::vector<Tensor> results;
  std::vector<Tensor> tangents;
};

struct TransposeFacts : RuleFacts {
  using RuleFacts::RuleFacts;

  InlineVector<bool> wanted;
  std::vector<Tensor> cotangents;
};

struct BatchFacts : RuleFacts {
  using RuleFacts::RuleFacts;

  Dim size;
  InlineVector<bool> batched;
  std::vector<Tensor> batched_operands;
};

nb::object item(const Tensor& x) { return x.defined() ? to_python(x) : nb::none(); }
nb::object item(const TensorSpec& spec) { return nb::cast(spec, nb::rv_policy::copy); }
nb::object item(bool flag) { return nb::bool_(flag); }

template <class Class, class Facts, class List>
void add_tuple(Class& type, const std::string& name, List Facts::* member, const char* element,
               const char* doc) {
  const std::string signature = "def " + name + "(self) -> tuple[" + element + ", ...]";
  const auto get = [member](const Facts& facts) {
    nb::list items;
    for (const auto& each : facts.*member) items.append(item(each));
    return nb::tuple(items);
  };
  type.def_prop_ro(name.c_str(), get, nb::for_getter(nb::sig(signature.c_str())), doc);
}

}  // namespace

nb::object to_python(const JvpContext& context) {
  JvpFacts facts(context);
  for (int i = 0; i < context.result_count(); ++i) facts.results.push_back(context.result(i));
  for (int i = 0; i < context.operand_count(); ++i) facts.tangents.push_back(context.tangent(i));
  return nb::cast(std::move(facts));
}

nb::object to_python(const TransposeContext& context) {
  TransposeFacts facts(context);
  for (int i = 0; i < context.operand_count(); ++i) facts.wanted.push_back(context.is_wanted(i));
  for (int i = 0; i < context.result_count(); ++i) facts.cotangents.push_back(context.cotangent(i));
  return nb::cast(std::move(facts));
}

nb::object to_python(const BatchContext& context) {
  BatchFacts facts(context);
  facts.size = context.batch_size();
  for (int i = 0; i < context.operand_count(); ++i) facts.batched.push_back(context.is_batched(i));
  facts.batched_operands = context.batched_operands();
  return nb::cast(std::move(facts));
}

void bind_rule_contexts(nb::module_& module) {
  constexpr const char* tensor = "tenfold.Tensor";
  // The rule knows which are None, so it is not made to prove that to a type checker.
  constexpr const char* optional = "tenfold.Tensor | typing.Any";
  constexpr const char* spec = "tenfold.TensorSpec";

  nb::class_<RuleFacts> rule(module, "RuleContext", "What each rule of an Extension is told.");
  rule.def_prop_ro(
          "op", [](const RuleFacts& facts) { return facts.op; }, "The op whose rule this is.")
      .def_prop_ro(
          "device", [](const RuleFacts& facts) { return facts.device; },
          "Where the operands and results are.")
      .def_prop_ro(
          "attributes", [](const RuleFacts& facts) { return to_keywords(facts.attributes); },
          nb::for_getter(nb::sig("def attributes(self) -> dict[str, typing.Any]")),
          "The keyword arguments of the call.");
  add_tuple(rule, "operands", &RuleFacts::operands, optional,
            "In a transpose rule, those of the linear set are None.");
  add_tuple(rule, "operand_specs", &RuleFacts::operand_specs, spec, "Under vmap, of one item.");
  add_tuple(rule, "result_specs", &RuleFacts::result_specs, spec, "Under vmap, of one item.");

  nb::class_<JvpFacts, RuleFacts> jvp(module, "JvpContext", "What a jvp rule is told.");
  add_tuple(jvp, "results", &JvpFacts::results, tensor, "What the op gave for these operands.");
  add_tuple(jvp, "tangents", &JvpFacts::tangents, optional,
            "One for each operand, or None if it is known to be zero.");

  nb::class_<TransposeFacts, RuleFacts> transpose(module, "TransposeContext",
                                                  "What a transpose rule is told.");
  add_tuple(transpose, "wanted", &TransposeFacts::wanted, "bool",
            "For each operand, whether the rule must give its cotangent.");
  add_tuple(transpose, "cotangents", &TransposeFacts::cotangents, optional,
            "One for each result, or None if nothing used it.");

  nb::class_<BatchFacts, RuleFacts> batch(module, "BatchContext", "What a batch rule is told.");
  batch.def_prop_ro(
      "batch_size", [](const BatchFacts& facts) { return size_to_python(facts.size); },
      nb::for_getter(nb::sig("def batch_size(self) -> int")), "The number of items.");
  add_tuple(batch, "batched", &BatchFacts::batched, "bool",
            "For each operand, whether it holds items along axis 0.");
  add_tuple(batch, "batched_operands", &BatchFacts::batched_operands, tensor,
            "The operands, with those that are not batched repeated along a new axis 0.");
}

}  // namespace tenfold::python
