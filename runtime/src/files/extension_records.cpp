#include "runtime/src/files/extension_records.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/extension/extension_call.h"
#include "runtime/src/extension/retyped_call.h"
#include "runtime/src/files/value_records.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

struct SavedUse {
  std::string name = {};
  int version = 0;
  std::string attributes = {};
  std::vector<TensorType> operands = {};
  std::vector<TensorType> results = {};
};

/// Keeps the call that an op makes. The constraints of its shape rule were saved with the function.
class CallCatcher final : public Interpreter {
 public:
  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    return evaluate(op, attributes, operands, std::move(result));
  }
  Tensors apply_call(const CallRef& call, std::span<const Tensor> /*operands*/) override {
    caught = call;
    return {};
  }
  void assume(Constraint /*constraint*/) override {}

  CallRef caught;
};

std::string listed(const std::vector<TensorType>& types) {
  std::vector<std::string> texts(types.size());
  std::ranges::transform(types, texts.begin(), [](const auto& type) { return to_string(type); });
  return list_to_string(texts);
}

const Extension& find_op(const SavedUse& use, const std::vector<Extension>& ops) {
  const Extension* found = nullptr;
  std::vector<int> other_versions;
  for (const Extension& op : ops) {
    if (op.name() != use.name) continue;
    if (op.version() != use.version) {
      other_versions.push_back(op.version());
    } else if (found != nullptr && *found != op) {
      fail<ArgumentError>(
          "two different extension ops are both version {} of '{}', and a file knows an op by "
          "those alone; use one of them throughout, or give each a name of its own",
          use.version, use.name);
    } else {
      found = &op;
    }
  }
  if (found != nullptr) return *found;
  const bool is_ours = use.name.starts_with("tenfold.") && !use.name.starts_with("tenfold.mpi.");
  fail<ArgumentError>("it uses version {} of the extension op '{}', {}; {}", use.version, use.name,
                      other_versions.empty()
                          ? "which is missing"
                          : "but was given only the versions " + list_to_string(other_versions),
                      is_ours ? "load it in C++ with {.extensions = tenfold::library_extensions()}"
                              : "list it in `extensions`");
}

SavedUse saved_use(const BufferCall& call, ExtensionTable& table) {
  const auto* const retyped = dynamic_cast<const RetypedCall*>(&call);
  const auto* const applied =
      dynamic_cast<const ExtensionCall*>(retyped != nullptr ? &retyped->original() : &call);
  ensure(applied != nullptr, "every call that is a kernel applies an extension op");
  const detail::ExtensionUse& use = applied->use();
  SavedUse saved{use.op.name(), use.op.version(), use.attributes.to_bytes(), use.operand_types,
                 applied->result_types()};
  if (std::ranges::count(table.ops, use.op) == 0) table.ops.push_back(use.op);
  find_op(saved, table.ops);
  return saved;
}

CallRef call_of(SavedUse use, const ExtensionTable& table) {
  const Extension& op = find_op(use, table.ops);
  for (std::vector<TensorType>* types : {&use.operands, &use.results}) {
    for (TensorType& type : *types) {
      if (table.runs_on && !type.device.is_cpu()) type.device = *table.runs_on;
    }
  }
  CallCatcher catcher;
  const InterpreterScope scope(&catcher);
  Tensors operands;
  for (const TensorType& type : use.operands) {
    operands.push_back(make_traced(type, {catcher.number()}));
  }
  op(operands, ExtensionAttributes::from_bytes(use.attributes));
  if (catcher.caught->result_types() != use.results) {
    fail<ArgumentError>(
        "version {} of the extension op '{}' gives {} for {}, but gave {} when the file was saved; "
        "give the op that the file was saved with",
        use.version, use.name, listed(catcher.caught->result_types()), listed(use.operands),
        listed(use.results));
  }
  if (!table.runs_on || table.runs_on->is_cpu()) return catcher.caught;
  return std::make_shared<RetypedCall>(catcher.caught, *table.runs_on);
}

}  // namespace

void transcribe(Archive& archive, std::shared_ptr<const BufferCall>& call) {
  archive.shared(call, reinterpret_cast<std::uintptr_t>(call.get()), [&] {
    auto& table = archive.state<ExtensionTable>();
    SavedUse use = archive.is_reading() ? SavedUse() : saved_use(*call, table);
    archive.field(1, use.name);
    archive.field(2, use.version);
    archive.field(3, use.attributes);
    archive.field(4, use.operands);
    archive.field(5, use.results);
    archive.end();
    if (!archive.is_reading()) return;
    call = std::static_pointer_cast<const BufferCall>(call_of(std::move(use), table));
  });
}

}  // namespace tenfold
