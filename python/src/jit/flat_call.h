#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "python/src/jit/jitted.h"
#include "python/src/jit/static_key.h"
#include "python/src/trees/flattener.h"

namespace tenfold::python {

/// What the tensors that a trace returns stand for. It is the `structure` of a FlatResult.
struct Outcome {
  Structure result;
  /// The leaves of the arguments that the function updated. Their new values follow the result's.
  std::vector<std::size_t> updated;
};

/// The arguments of one call of a jitted function, taken apart. They must outlive it.
class FlatCall {
 public:
  FlatCall(std::string_view op, JittedObject self, const nb::tuple& positional,
           const nb::dict& keywords);

  std::string_view key() const { return key_.bytes(); }
  std::vector<Tensor>& leaves() { return arguments_.leaves; }
  const Structure& structure() const { return arguments_.structure; }
  /// The object that each leaf came from.
  std::span<const nb::object> sources() const { return arguments_.sources; }

  // These two may be used without the GIL, which they take when they need it.
  detail::FlatArguments flat_arguments();
  detail::FlatFunction flat_function() const;

  /// The numbers of the leaves in the arguments that the function's options donate.
  std::vector<int> donated_leaves() const;

  /// Gives the arguments their updates, as the plain function would, and returns its result.
  nb::object finish(const detail::FlatResult& flat) const;

 private:
  void add(nb::handle value, bool is_static);
  void end_argument(int position);
  bool is_instance_of_owner(nb::handle value) const;
  const std::vector<std::string>& parameters() const;
  /// -1 if it is no positional parameter, or no option needs to know.
  int position_of(nb::handle keyword) const;
  detail::CallNames names() const;
  detail::FlatResult trace(std::span<const Tensor> leaves) const;

  std::string_view op_;
  JittedObject self_;
  const nb::tuple& positional_;
  const nb::dict& keywords_;
  StaticKey key_;
  Flattener arguments_;
  std::size_t key_start_ = 0;
  InlineVector<detail::ArgumentEnd> ends_;
};

/// Gives these `leaves` among the `sources` their new values. If one refuses, none is changed.
void write_back(std::span<const nb::object> sources, std::span<const std::size_t> leaves,
                std::span<const Tensor> values);

/// Empties those of these objects that are tensors and belong to no transform and no tape.
void donate(std::span<const int> numbers, std::span<const nb::object> sources);

}  // namespace tenfold::python
