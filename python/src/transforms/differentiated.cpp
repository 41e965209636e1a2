#include "python/src/transforms/differentiated.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

AxisList positions_of(std::string_view op, nb::handle argnums, int count) {
  AxisList positions;
  if (!argnums) {
    for (int i = 0; i < count; ++i) positions.push_back(i);
    return positions;
  }
  for (const int given : from_python<AxisList>(argnums)) {
    if (given < -count || given >= count) {
      throw ArgumentError(std::string(op) + ": argnums has " + std::to_string(given) +
                          ", but the call has " + std::to_string(count) +
                          " positional argument(s); pass those to differentiate by position");
    }
    positions.push_back(given < 0 ? given + count : given);
  }
  return positions;
}

}  // namespace

Differentiated::Differentiated(std::string_view op, nb::handle function,
                               const nb::tuple& positional, const nb::dict& keywords,
                               nb::handle argnums, bool has_aux)
    : op_(op),
      function_(function),
      has_aux_(has_aux),
      positions_(positions_of(op, argnums, static_cast<int>(positional.size()))),
      is_single_(argnums && is_integer(argnums)),
      arguments_({.op = op, .advice = "keep it out of the differentiated arguments, "}) {
  check_callable(op, function);
  arguments_.begin_arguments(positional.size(), keywords);
  for (std::size_t i = 0; i < positional.size(); ++i) {
    if (std::ranges::count(positions_, static_cast<int>(i)) > 0) {
      arguments_.add(positional[i]);
    } else {
      arguments_.add_constant(positional[i]);
    }
  }
  for (const auto& [name, value] : keywords) arguments_.add_constant(value);
  check_primals();
}

/// The library would refuse the same, but cannot say where in a tree the leaf is.
void Differentiated::check_primals() const {
  for (std::size_t leaf = 0; leaf < primals().size(); ++leaf) {
    const DType dtype = primals()[leaf].dtype();
    if (is_inexact(dtype)) continue;
    throw DTypeError(std::string(op_) + ": " + arguments_.structure.path_to_leaf("", leaf) +
                     " has dtype " + std::string(name(dtype)) +
                     ", and an integer or bool has no derivative; make it a float (2.0 for 2, or "
                     "astype()), or keep it out of the differentiated arguments");
  }
}

detail::Outputs Differentiated::run(std::span<const Tensor> primals, bool wants_scalar) {
  nb::object returned = call_with(function_, arguments_.structure, primals);
  detail::Outputs outputs;
  if (has_aux_) {
    nb::object aux;
    std::tie(returned, aux) =
        as_pair(op_, returned, "with has_aux=True the function must return a pair (value, aux)");
    Flattener parts({.op = op_, .leaves = Leaves::Tensors}, aux);
    aux_ = std::move(parts.structure);
    outputs.auxiliary = std::move(parts.leaves);
  }
  Flattener parts(result_of(op_), returned);
  if (wants_scalar && !parts.structure.is_leaf()) {
    throw DTypeError(std::string(op_) + ": the function must return a scalar, not the structure " +
                     outline(returned) +
                     "; return (value, aux) with has_aux=True, or use jacrev() or vjp()");
  }
  result_.emplace(parts);
  outputs.values = std::move(parts.leaves);
  return outputs;
}

detail::DifferentiableFunction Differentiated::flat_function() {
  return callback([this](std::span<const Tensor> primals) { return run(primals, false); });
}

detail::DifferentiableFunction Differentiated::flat_scalar_function() {
  return callback([this](std::span<const Tensor> primals) { return run(primals, true); });
}

nb::object Differentiated::like_primals(
    const std::function<nb::object(std::size_t leaf)>& leaf) const {
  const nb::object all = arguments_.structure.rebuild(leaf);
  if (is_single_) return all[positions_[0]];
  nb::list chosen;
  for (const int position : positions_) chosen.append(all[position]);
  return nb::tuple(chosen);
}

nb::object Differentiated::like_primals(std::span<const Tensor> leaves) const {
  return like_primals([&](std::size_t leaf) { return to_python(leaves[leaf]); });
}

nb::object Differentiated::value(const detail::Outputs& outputs) const {
  return result().structure().rebuild(outputs.values);
}

nb::object Differentiated::with_aux(const nb::tuple& items, const detail::Outputs& outputs) const {
  if (has_aux_) return items + nb::make_tuple(aux_.rebuild(outputs.auxiliary));
  return nb::borrow(items.size() == 1 ? items[0] : nb::handle(items));
}

nb::tuple argument_list(std::string_view op, std::string_view name, nb::handle given) {
  if (!is_list_or_tuple(given)) {
    throw DTypeError(std::string(op) + ": " + std::string(name) +
                     " must be a tuple or list with an item for each argument, not " +
                     class_name(given) + "; write (x,) for one");
  }
  return nb::tuple(given);
}

}  // namespace tenfold::python
