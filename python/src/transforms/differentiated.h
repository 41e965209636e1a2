#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "python/src/module.h"
#include "python/src/trees/flattener.h"
#include "python/src/trees/pattern.h"
#include "tenfold/detail/flat_transforms.h"

namespace tenfold::python {

/// One call of a function that is being differentiated, as a function of its primals' leaves.
class Differentiated {
 public:
  /// With respect to the positional arguments that `argnums` names, or to all if it is null.
  Differentiated(std::string_view op, nb::handle function, const nb::tuple& positional,
                 const nb::dict& keywords, nb::handle argnums, bool has_aux);

  const Flattener& arguments() const { return arguments_; }
  std::span<const Tensor> primals() const { return arguments_.leaves; }

  /// It takes the GIL itself.
  detail::DifferentiableFunction flat_function();
  /// The same for a function that must return one leaf.
  detail::DifferentiableFunction flat_scalar_function();

  /// A tree like the argument that `argnums` names, or a tuple of those if it is a sequence.
  nb::object like_primals(const std::function<nb::object(std::size_t leaf)>& leaf) const;
  nb::object like_primals(std::span<const Tensor> leaves) const;

  // These need the function to have run.

  const Pattern& result() const { return result_.value(); }
  nb::object value(const detail::Outputs& outputs) const;
  /// `items`, followed by the auxiliary output if there is one. A lone item is not put in a tuple.
  nb::object with_aux(const nb::tuple& items, const detail::Outputs& outputs) const;

 private:
  detail::Outputs run(std::span<const Tensor> primals, bool wants_scalar);
  void check_primals() const;

  std::string_view op_;
  nb::handle function_;
  bool has_aux_;
  AxisList positions_;
  bool is_single_;
  Flattener arguments_;
  std::optional<Pattern> result_;
  Structure aux_;
};

/// The items of the tuple or list that `op` was given as `name`.
nb::tuple argument_list(std::string_view op, std::string_view name, nb::handle given);

}  // namespace tenfold::python
