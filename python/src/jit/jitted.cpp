#include "python/src/jit/jitted.h"

#include <new>
#include <span>

#include "python/src/arrays/tensor_object.h"
#include "python/src/gil.h"
#include "python/src/jit/flat_call.h"
#include "python/src/jit/options.h"
#include "python/src/jit/specs.h"
#include "python/src/transforms/wrappers.h"

namespace tenfold::python {
namespace {

/// Empties the donated tensors of a call, and at its end gives back those that it has not taken.
class Donation {
 public:
  explicit Donation(FlatCall& call) : call_(call), numbers_(call.donated_leaves()) {
    donate(numbers_, call.sources());
  }
  Donation(const Donation&) = delete;
  Donation& operator=(const Donation&) = delete;

  ~Donation() {
    for (const int number : numbers_) {
      TensorObject* const object = TensorObject::of(call_.sources()[number]);
      const Tensor& leaf = call_.leaves()[number];
      if (object != nullptr && object->is_donated() && leaf.defined()) object->restore(leaf);
    }
  }

 private:
  FlatCall& call_;
  std::vector<int> numbers_;
};

}  // namespace

void construct_jitted(JittedObject self, nb::handle function, nb::handle static_argnums,
                      nb::handle static_argnames, nb::handle dynamic, nb::handle donate_argnums,
                      bool background) {
  wrap("jit", self.h, function,
       nb::make_tuple(function, static_argnums, static_argnames, dynamic, donate_argnums,
                      background));
  new (self.p) Jitted(StaticArguments("jit", "static", function, static_argnums, static_argnames),
                      {.dynamic = to_dynamic_axes(function, dynamic),
                       .donate_argnums = to_donated("jit", function, donate_argnums),
                       .background = background});
}

nb::object call_jitted(JittedObject self, const nb::args& positional, const nb::kwargs& keywords) {
  FlatCall call("jit", self, positional, keywords);
  const detail::FlatResult result = [&] {
    std::optional<Donation> donation;
    if (!self.p->traces.options().donate_argnums.empty()) donation.emplace(call);
    const Unlocked others_run;
    return self.p->traces.call(call.flat_arguments(), call.flat_function());
  }();
  return call.finish(result);
}

Explanation explain_jitted(JittedObject self, const nb::tuple& positional, const nb::dict& keywords,
                           std::optional<Device> device) {
  const nb::tuple examples(with_placeholders(positional));
  nb::dict named_examples;
  for (const auto& [name, value] : keywords) named_examples[name] = with_placeholders(value);
  FlatCall call("jit", self, examples, named_examples);
  // The compiler tries again after this one error, so it must reach it as that of C++.
  const nb::object device_error = nb::module_::import_("tenfold").attr("DeviceError");
  const auto function = [&](std::span<const Tensor> stand_ins) {
    try {
      return call.flat_function()(stand_ins);
    } catch (const nb::python_error& error) {
      const Locked locked;
      if (!error.matches(device_error)) throw;
      throw DeviceError(nb::str(error.value()).c_str());
    }
  };
  const Unlocked others_run;
  return detail::explain(call.flat_arguments(), function, device, self.p->traces.options());
}

}  // namespace tenfold::python
