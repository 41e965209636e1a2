#include "python/src/jit/flat_call.h"

#include <algorithm>
#include <string>
#include <utility>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/transforms/callbacks.h"
#include "tenfold/tape.h"

namespace tenfold::python {
namespace {

/// A name may hold surrogates, which have no UTF-8.
std::string text_of(nb::handle name) {
  const nb::bytes bytes(nb::str(name).attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

/// Empty unless it is short, and spelling it runs none of the user's code.
std::string simple_value(nb::handle value) {
  constexpr std::size_t longest = 40;
  PyObject* const object = value.ptr();
  int overflow = 0;
  if (PyLong_CheckExact(object)) PyLong_AsLongLongAndOverflow(object, &overflow);
  const bool is_short_text = PyUnicode_CheckExact(object) && nb::len(value) <= longest;
  const bool is_simple =
      value.is_none() || is_short_text || (is_plain_number(value) && overflow == 0);
  return is_simple ? text_of(nb::repr(value)) : "";
}

}  // namespace

FlatCall::FlatCall(std::string_view op, JittedObject self, const nb::tuple& positional,
                   const nb::dict& keywords)
    : op_(op),
      self_(self),
      positional_(positional),
      keywords_(keywords),
      key_(self.h),
      arguments_({.op = op, .advice = "name the argument in static_argnums, "}, &key_) {
  const Jitted& jitted = *self.p;
  const std::size_t count = positional.size();
  arguments_.begin_arguments(count, keywords);
  key_start_ = key().size();
  for (std::size_t i = 0; i < count; ++i) {
    const nb::handle value = positional[i];
    if (i == 0 && jitted.is_method && is_instance_of_owner(value)) {
      key_.append_identity(value);
      arguments_.add_constant(value);
    } else {
      add(value, jitted.statics.has(i, count));
    }
    end_argument(static_cast<int>(i));
  }
  for (const auto& [name, value] : keywords) {
    add(value, jitted.statics.has(name));
    end_argument(position_of(name));
  }
}

detail::FlatArguments FlatCall::flat_arguments() {
  return {key(), leaves(), {ends_.data(), ends_.size()}, key_start_, [this] {
            const Locked gil;
            return names();
          }};
}

detail::FlatFunction FlatCall::flat_function() const {
  return callback([this](std::span<const Tensor> leaves) { return trace(leaves); });
}

std::vector<int> FlatCall::donated_leaves() const {
  std::vector<int> numbers;
  std::size_t number = 0;
  for (const detail::ArgumentEnd& end : ends_) {
    const bool is_donated = self_.p->traces.donates(end.position);
    for (; number < end.tensor_end; ++number) {
      if (is_donated) numbers.push_back(static_cast<int>(number));
    }
  }
  return numbers;
}

nb::object FlatCall::finish(const detail::FlatResult& flat) const {
  const auto& [result, updated] = *static_cast<const Outcome*>(flat.structure.get());
  if (!updated.empty())
    write_back(sources(), updated, std::span(flat.tensors).last(updated.size()));
  return result.rebuild(flat.tensors);
}

void FlatCall::add(nb::handle value, bool is_static) {
  if (is_static) {
    key_.append_value(value);
    arguments_.add_constant(value);
  } else {
    arguments_.add(value);
  }
}

void FlatCall::end_argument(int position) {
  ends_.push_back({position, key().size(), arguments_.leaves.size()});
}

bool FlatCall::is_instance_of_owner(nb::handle value) const {
  return nb::isinstance(value, self_.h.attr("__objclass__")) && !open_container(value);
}

const std::vector<std::string>& FlatCall::parameters() const {
  auto& known = self_.p->parameters;
  if (!known) {
    // Another thread may get there first while Python code runs.
    std::vector<std::string> found = positional_parameters(self_.h.attr("__wrapped__"));
    if (!known) known = std::move(found);
  }
  return *known;
}

int FlatCall::position_of(nb::handle keyword) const {
  const JitOptions& options = self_.p->traces.options();
  if (options.donate_argnums.empty() && options.dynamic.by_argument().empty()) return -1;
  const std::vector<std::string>& all = parameters();
  const auto found = std::ranges::find_if(
      all, [&](const std::string& name) { return keyword.equal(nb::str(name.c_str())); });
  return found == all.end() ? -1 : static_cast<int>(found - all.begin());
}

detail::CallNames FlatCall::names() const {
  const nb::object name = nb::getattr(self_.h, "__qualname__", nb::none());
  detail::CallNames names{nb::isinstance<nb::str>(name) ? text_of(name) : "", parameters()};
  names.arguments.resize(positional_.size());
  for (const nb::handle value : positional_) names.static_values.push_back(simple_value(value));
  for (const auto& [keyword, value] : keywords_) {
    names.arguments.push_back(text_of(keyword));
    names.static_values.push_back(simple_value(value));
  }
  return names;
}

detail::FlatResult FlatCall::trace(std::span<const Tensor> leaves) const {
  std::vector<nb::object> stand_ins;
  const nb::object values = arguments_.structure.rebuild(
      [&](std::size_t leaf) { return stand_ins.emplace_back(to_python(leaves[leaf])); });
  const nb::object function = self_.h.attr("__wrapped__");
  Flattener result(result_of(op_), arguments_.structure.call(function, values));
  Outcome outcome{std::move(result.structure)};
  for (std::size_t leaf = 0; leaf < stand_ins.size(); ++leaf) {
    if (const TensorObject& object = *TensorObject::of(stand_ins[leaf]); object.was_updated()) {
      outcome.updated.push_back(leaf);
      result.leaves.push_back(object.value());
    }
  }
  return {std::move(result.leaves), kept(std::move(outcome))};
}

void write_back(std::span<const nb::object> sources, std::span<const std::size_t> leaves,
                std::span<const Tensor> values) {
  std::vector<std::pair<TensorObject*, Tensor>> updates;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    TensorObject* const object = TensorObject::of(sources[leaves[i]]);
    if (object == nullptr) continue;
    Tensor next = object->is_donated() ? values[i] : object->value();
    detail::replace_value(next, values[i]);
    object->check_can_hold(next);
    updates.emplace_back(object, std::move(next));
  }
  for (const auto& [object, next] : updates) {
    if (object->is_donated()) object->restore(next);
    object->update([&](Tensor& x) { x = next; });
  }
}

void donate(std::span<const int> numbers, std::span<const nb::object> sources) {
  if (TraceScope::innermost() != 0) return;
  for (const int number : numbers) {
    TensorObject* const object = TensorObject::of(sources[number]);
    if (object == nullptr || object->is_donated()) continue;
    if (!object->value().is_traced() && !object->value().requires_grad()) object->donate();
  }
}

}  // namespace tenfold::python
