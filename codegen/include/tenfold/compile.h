#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/trace_cache.h"
#include "tenfold/executable.h"
#include "tenfold/explanation.h"
#include "tenfold/jit.h"
#include "tenfold/placeholder.h"

namespace tenfold {

struct CompileOptions {
  /// Likely values of symbols. They guide choices that are right at every size, such as the order
  /// of an einsum.
  Sizes hints = {};
  /// The positions of the arguments whose memory may be used for results.
  std::vector<int> donate_argnums = {};
};

/// What `compile` is made of, for language bindings. It is not a stable interface.
namespace detail {

struct FlatExecutable {
  Executable executable;
  /// That of the function's FlatResult.
  std::shared_ptr<const void> structure;
};

FlatExecutable compile(const FlatArguments& arguments, const FlatFunction& function,
                       const CompileOptions& options);

}  // namespace detail

/// What `compile` returns: an Executable that is called with the trees that its function takes. Its
/// inputs and outputs are their tensors, in the order of `tree_leaves`.
template <class Result, class... Parameters>
class Compiled : public Executable {
 public:
  Compiled(detail::FlatExecutable flat, std::string argument_structure)
      : Executable(flat.executable),
        result_(std::move(flat.structure)),
        argument_structure_(std::move(argument_structure)) {}
  // With no move operations, a handle is never left empty.
  Compiled(const Compiled&) = default;
  Compiled& operator=(const Compiled&) = default;

  /// Throws ArgumentError if a container's length or a static value is not what was compiled for.
  template <class... Given>
    requires(sizeof...(Given) == sizeof...(Parameters) &&
             ((std::is_convertible_v<Given, Parameters> ||
               (std::is_same_v<Parameters, Tensor> && detail::PlainNumber<std::decay_t<Given>>)) &&
              ...))
  Result operator()(Given&&... given) const {
    std::tuple<Parameters...> arguments{take<Parameters>(std::forward<Given>(given))...};
    detail::check_same_structure({"Executable", "this call", "the one that was compiled"},
                                 detail::structure_of(arguments), argument_structure_);
    std::vector<Tensor> tensors;
    detail::for_each_leaf(arguments, [&](Tensor& x) { tensors.push_back(std::move(x)); });
    return tenfold::tree_unflatten(*static_cast<const Result*>(result_.get()),
                                   Executable::operator()(std::move(tensors)));
  }

 private:
  template <class Parameter, class Given>
  static Parameter take(Given&& given) {
    if constexpr (std::is_convertible_v<Given, Parameter>) {
      return std::forward<Given>(given);
    } else {
      return detail::weak_tensor(given);
    }
  }

  std::shared_ptr<const void> result_;
  std::string argument_structure_;
};

namespace detail {

template <class Function, class... Passed>
auto compile_call(Function& function, const CompileOptions& options,
                  const std::tuple<Passed...>& arguments) {
  using Flat = FlatCall<Function, std::tuple<Passed...>>;
  const auto build = [&](const FlatArguments& flat, const FlatFunction& flat_function) {
    return detail::compile(flat, flat_function, options);
  };
  const auto flatten = [&](const Passed&... passed) {
    return Flat::flatten(build, function, passed...);
  };
  return Compiled<typename Flat::Result, Passed...>(std::apply(flatten, arguments),
                                                    detail::structure_of(arguments));
}

template <class Function, class All, std::size_t... Index>
auto pass_specs(const All& all, std::index_sequence<Index...> /*specs*/) {
  return detail::pass_arguments<Function>(detail::with_placeholders(std::get<Index>(all))...);
}

/// Gives what `use(options, arguments)` does, for specs that may end with a CompileOptions. The
/// arguments are a tuple of what `Function` is passed, with a placeholder for each Spec.
template <class Function, class Use, class... Specs>
auto with_specs(const Use& use, const Specs&... specs) {
  constexpr std::size_t count = sizeof...(Specs);
  using Last = std::tuple_element_t<count, std::tuple<void*, std::remove_cv_t<Specs>*...>>;
  const auto all = std::tie(specs...);
  if constexpr (std::is_same_v<Last, CompileOptions*>) {
    return use(std::get<count - 1>(all),
               detail::pass_specs<Function>(all, std::make_index_sequence<count - 1>()));
  } else {
    return use(CompileOptions(),
               detail::pass_specs<Function>(all, std::make_index_sequence<count>()));
  }
}

}  // namespace detail

/// Traces and compiles `function` now, for every value of the symbols in `specs`.
///
/// There is a spec for each argument, and then optionally a CompileOptions. Each is the argument's
/// tree with a Spec, a `placeholder` or an example in place of each tensor. Numbers are traced or
/// static as for `jit`. What the function captures is frozen.
template <class Function, class... Specs>
auto compile(Function&& function, const Specs&... specs) {
  const auto use = [&](const CompileOptions& options, const auto& arguments) {
    return detail::compile_call(function, options, arguments);
  };
  return detail::with_specs<std::remove_reference_t<Function>>(use, specs...);
}

/// What an Executable runs, with figures for its hints. Throws UnsupportedError for one that was
/// loaded from a file, as that has no graph.
Explanation explain(const Executable& executable, std::optional<Device> device = {});

}  // namespace tenfold
