#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/flat_transforms.h"
#include "tenfold/detail/tree_call.h"
#include "tenfold/with_aux.h"

/// What the derivatives of functions of trees share. It is not a stable interface.
namespace tenfold::detail {

/// Something for each of several arguments is a tuple, and for one argument it is that thing.
template <class... Types>
struct OneOrTuple {
  using Type = std::tuple<Types...>;
};
template <class Only>
struct OneOrTuple<Only> {
  using Type = Only;
};

/// The part of a function's result that is differentiated.
template <class Result>
auto& value_in(Result& result) {
  if constexpr (is_instance<std::remove_const_t<Result>, WithAux>) {
    return result.value;
  } else {
    return result;
  }
}

/// `derivative`, with the auxiliary outputs of `result` if it has any.
template <class Derivative, class Result>
auto with_aux_of(Derivative derivative, const Result& result) {
  if constexpr (is_instance<Result, WithAux>) {
    return WithAux<Derivative, decltype(result.aux)>{std::move(derivative), result.aux};
  } else {
    return derivative;
  }
}

template <std::size_t Wanted, std::size_t... All>
inline constexpr std::size_t occurrences = (std::size_t{Wanted == All} + ...);

/// For an argument with no tensors. Throws ArgumentError if it has floats, whose copies in a
/// derivative would pass for their derivatives.
void check_has_no_floats(std::string_view op, std::size_t argument, std::string_view structure);

/// One call of `Function`, as a function of the tensors of the arguments at `Argnums`.
template <class Function, class Arguments, std::size_t... Argnums>
class DifferentiatedCall {
  static_assert(sizeof...(Argnums) > 0 && ((Argnums < std::tuple_size_v<Arguments>) && ...),
                "The call lacks an argument to differentiate: argnums count from 0");
  static_assert(((occurrences<Argnums, Argnums...> == 1) && ...), "Name each of the argnums once");
  static_assert((!StaticValue<std::tuple_element_t<Argnums, Arguments>> && ...),
                "A parameter that is a plain number, or another static value, cannot be "
                "differentiated. Make it a Tensor or auto; or else capture it, or leave it out of "
                "the argnums, as in grad<1>(f)");

 public:
  using Result = ResultOf<Function, Arguments>;
  static_assert(!std::is_void_v<Result>, "A differentiated function must return its results");
  using Value = std::remove_reference_t<decltype(detail::value_in(std::declval<Result&>()))>;
  static_assert(!PlainNumber<Value>,
                "A differentiated function must return tensors: item() loses the derivative");
  using Primals = typename OneOrTuple<std::tuple_element_t<Argnums, Arguments>...>::Type;

  DifferentiatedCall(std::string_view op, Function& function, Arguments arguments)
      : function_(function), arguments_(std::move(arguments)) {
    (take_primals(op, Argnums, std::get<Argnums>(arguments_)), ...);
  }

  std::span<const Tensor> primals() const { return primals_; }

  /// It is valid while this object is.
  FlatReference<Outputs> flat() { return FlatReference<Outputs>(*this); }

  Outputs operator()(std::span<const Tensor> stand_ins) const {
    Arguments arguments = arguments_;
    const Tensor* next = stand_ins.data();
    (detail::for_each_leaf(std::get<Argnums>(arguments), [&](Tensor& x) { x = *next++; }), ...);
    Result result = detail::call_with(function_, arguments);
    Outputs outputs;
    if constexpr (is_instance<Result, WithAux>) {
      outputs.values = value_.split(std::move(result.value));
      outputs.auxiliary = aux_.split(std::move(result.aux));
    } else {
      outputs.values = value_.split(std::move(result));
    }
    return outputs;
  }

  /// The differentiated arguments, without their tensors.
  Skeleton<Primals> primal_skeleton() const {
    Skeleton<Primals> skeleton;
    skeleton.split(Primals(std::get<Argnums>(arguments_)...));
    return skeleton;
  }

  // These are known once the flat function has returned.

  const Skeleton<Value>& value_skeleton() const { return value_; }

  Result result(const Outputs& outputs) const {
    if constexpr (is_instance<Result, WithAux>) {
      return {value_.fill(outputs.values), aux_.fill(outputs.auxiliary)};
    } else {
      return value_.fill(outputs.values);
    }
  }

 private:
  template <class Main, class Aux>
  static Skeleton<Aux> aux_skeleton(const WithAux<Main, Aux>* result);
  static std::nullptr_t aux_skeleton(const void* result);

  template <class Tree>
  void take_primals(std::string_view op, std::size_t position, Tree& argument) {
    const std::size_t before = primals_.size();
    detail::move_leaves(argument, primals_);
    if (primals_.size() == before) {
      check_has_no_floats(op, position, detail::structure_of(argument));
    }
  }

  Function& function_;
  Arguments arguments_;
  std::vector<Tensor> primals_;
  mutable Skeleton<Value> value_;
  mutable decltype(aux_skeleton(static_cast<Result*>(nullptr))) aux_ = {};
};

template <class Function, class Arguments, std::size_t... Argnums>
auto differentiate_at(std::string_view op, Function& function, Arguments arguments,
                      std::index_sequence<Argnums...> /*argnums*/) {
  return DifferentiatedCall<Function, Arguments, Argnums...>(op, function, std::move(arguments));
}

template <class Arguments>
using AllArgnums = std::make_index_sequence<std::tuple_size_v<Arguments>>;

/// A derivative of `Function` as a function of the same arguments. `Method` is given the
/// DifferentiatedCall, and gives the result.
template <class Method, class Function, std::size_t... Argnums>
class Differentiated {
 public:
  Differentiated(Method method, Function function)
      : method_(method), function_(std::move(function)) {}

  template <class... Given>
    requires TraceableWith<Function, Given...>
  auto operator()(const Given&... given) const {
    DifferentiatedCall<Function, ArgumentsFor<Function, Given...>, Argnums...> call(
        method_.op, function_, detail::pass_arguments<Function>(given...));
    return method_(call);
  }

 private:
  Method method_;
  mutable Function function_;
};

}  // namespace tenfold::detail
