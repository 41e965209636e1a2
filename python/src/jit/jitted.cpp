#include "python/src/jit/jitted.h"

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "python/src/arrays/tensor_object.h"
#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/jit/tree.h"

namespace tenfold::python {
namespace {

/// What the tensors that a trace returns stand for.
struct Outcome {
  Structure result;
  /// The leaves of the arguments that the function updated. Their new values follow the result's.
  std::vector<std::size_t> updated;
};

void destroy_outcome(const Outcome* outcome) {
  // Once Python has gone, its objects can only be left alone.
  if (!nb::is_alive()) return;
  const Locked gil;
  delete outcome;
}

/// The arguments of one call, taken apart.
class Call {
 public:
  Call(JittedObject self, const nb::tuple& positional, const nb::dict& keywords)
      : self_(self.h), key_(self.h), arguments_(key_), count_(positional.size()) {
    const Jitted& jitted = *self.p;
    key_.append_tag('#', count_);
    for (std::size_t i = 0; i < count_; ++i) {
      const nb::handle value = positional[i];
      if (i == 0 && jitted.is_method && is_instance_of_owner(value)) {
        key_.append_identity(value);
        arguments_.add_constant(value);
      } else {
        add(value, jitted.statics.has(i, count_));
      }
    }
    for (const auto& [name, value] : keywords) {
      add(name, true);
      add(value, jitted.statics.has(name));
    }
  }

  std::string_view key() const { return key_.bytes(); }
  std::span<const Tensor> leaves() const { return arguments_.leaves; }

  /// The function of the leaves. It takes the GIL itself.
  detail::FlatFunction flat_function() const {
    return [this](std::span<const Tensor> leaves) { return trace(leaves); };
  }

  /// Gives the arguments their updates, as the plain function would, and returns its result.
  nb::object finish(const detail::FlatResult& flat) const {
    const auto& [result, updated] = *static_cast<const Outcome*>(flat.structure.get());
    auto value = flat.tensors.end() - std::ssize(updated);
    for (const std::size_t leaf : updated) {
      if (TensorObject* const object = TensorObject::of(arguments_.sources[leaf])) {
        object->update([&](Tensor& x) { x = *value; });
      }
      ++value;
    }
    return result.rebuild(flat.tensors).front();
  }

 private:
  /// A named tuple is taken apart like any other.
  bool is_instance_of_owner(nb::handle value) const {
    return nb::isinstance(value, self_.attr("__objclass__")) && !is_named_tuple(value);
  }

  void add(nb::handle value, bool is_static) {
    if (is_static) {
      key_.append_value(value);
      arguments_.add_constant(value);
    } else {
      arguments_.add(value);
    }
  }

  detail::FlatResult trace(std::span<const Tensor> leaves) const {
    const Locked gil;
    const TraceScope scope;
    std::vector<nb::object> stand_ins;
    const std::vector<nb::object> values = arguments_.structure.rebuild(leaves, &stand_ins);
    const nb::object positional = to_tuple(std::span(values).first(count_));
    nb::dict keywords;
    for (std::size_t i = count_; i < values.size(); i += 2) keywords[values[i]] = values[i + 1];
    const nb::object function = self_.attr("__wrapped__");

    Flattener result;
    result.add(checked(call_python(function.ptr(), positional.ptr(), keywords.ptr())));
    Outcome outcome{std::move(result.structure)};
    for (std::size_t leaf = 0; leaf < stand_ins.size(); ++leaf) {
      if (const TensorObject& object = *TensorObject::of(stand_ins[leaf]); object.was_updated()) {
        outcome.updated.push_back(leaf);
        result.leaves.push_back(object.value());
      }
    }
    return {std::move(result.leaves),
            std::shared_ptr<const Outcome>(new Outcome(std::move(outcome)), destroy_outcome)};
  }

  nb::handle self_;
  StaticKey key_;
  Flattener arguments_;
  std::size_t count_;
};

}  // namespace

void construct_jitted(JittedObject self, nb::handle function, nb::handle static_argnums,
                      nb::handle static_argnames) {
  if (PyCallable_Check(function.ptr()) == 0) {
    throw DTypeError("jit: expected a function, not " + class_name(function));
  }
  StaticArguments statics(function, static_argnums, static_argnames);
  // The function's own attributes are not copied: those of a callable object could be anything.
  nb::module_::import_("functools")
      .attr("update_wrapper")(self.h, function, "updated"_a = nb::tuple());
  self.h.attr("_arguments") = nb::make_tuple(function, static_argnums, static_argnames);
  new (self.p) Jitted(std::move(statics));
}

nb::object call_jitted(JittedObject self, const nb::args& positional, const nb::kwargs& keywords) {
  const Call call(self, positional, keywords);
  const detail::FlatResult result = [&] {
    const Unlocked others_run;
    return self.p->traces.call(call.key(), call.leaves(), call.flat_function());
  }();
  return call.finish(result);
}

Explanation explain_jitted(JittedObject self, const nb::tuple& positional,
                           const nb::dict& keywords) {
  const Call call(self, positional, keywords);
  const Unlocked others_run;
  return detail::explain(call.leaves(), call.flat_function());
}

}  // namespace tenfold::python
