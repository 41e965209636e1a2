#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/detail/differentiated_call.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/grad.h"

// A Jacobian is the tree of the function's value, with each tensor replaced by the tree of the
// differentiated arguments. Each block has the shape of its value and then that of its argument. A
// struct cannot hold trees in place of its tensors, so where it would have to, it becomes a
// std::tuple of its members. tenfold/grad.h has what all transforms share.

namespace tenfold {
namespace detail {

/// Hands out the rows of a Jacobian, one for each tensor of the value, in order.
template <class Primals>
struct Rows {
  Skeleton<Primals> primals;
  std::span<const Tensor> blocks;

  Primals next() {
    const std::span<const Tensor> row = blocks.first(primals.leaf_count());
    blocks = blocks.subspan(row.size());
    return primals.fill(row);
  }

  /// `tree` with the next row in place of each tensor. Braces evaluate their elements in order.
  template <class Tree>
  auto graft(const Tree& tree) {
    if constexpr (std::is_same_v<Tree, Tensor>) {
      return next();
    } else if constexpr (StaticValue<Tree>) {
      return tree;
    } else if constexpr (is_instance<Tree, std::optional>) {
      using Grafted = std::optional<decltype(graft(*tree))>;
      return tree ? Grafted(std::in_place, graft(*tree)) : Grafted();
    } else if constexpr (is_instance<Tree, std::vector>) {
      using Item = typename Tree::value_type;
      std::vector<decltype(graft(std::declval<Item>()))> items;
      items.reserve(tree.size());
      for (const Item& item : tree) items.push_back(graft(item));
      return items;
    } else if constexpr (is_instance<Tree, std::map>) {
      using Grafted = decltype(graft(tree.begin()->second));
      std::map<typename Tree::key_type, Grafted, typename Tree::key_compare> items(tree.key_comp());
      for (const auto& [key, item] : tree) items.emplace(key, graft(item));
      return items;
    } else if constexpr (is_std_array<Tree>) {
      using Grafted = std::array<decltype(graft(tree[0])), std::tuple_size_v<Tree>>;
      return std::apply([&](const auto&... items) { return Grafted{graft(items)...}; }, tree);
    } else if constexpr (is_instance<Tree, std::pair>) {
      return std::pair{graft(tree.first), graft(tree.second)};
    } else if constexpr (is_instance<Tree, std::tuple>) {
      return std::apply([&](const auto&... items) { return graft_each(items...); }, tree);
    } else {
      return std::apply([&](auto... members) { return graft_each(tree.*members...); },
                        tree_members<Tree>);
    }
  }

  template <class... Trees>
  auto graft_each(const Trees&... trees) {
    return std::tuple<decltype(graft(trees))...>{graft(trees)...};
  }
};

struct JacobianMethod {
  std::string_view op;
  decltype(&detail::jacfwd) flat_jacobian;
  GradOptions options;

  template <class Call>
  auto operator()(Call& call) const {
    const Derivatives flat = flat_jacobian(op, call.flat(), call.primals(), options.holomorphic);
    const auto result = call.result(flat.outputs);
    if constexpr (std::is_same_v<typename Call::Primals, Tensor>) {
      return detail::with_aux_of(call.value_skeleton().fill(flat.derivatives), result);
    } else {
      Rows<typename Call::Primals> rows = {call.primal_skeleton(), flat.derivatives};
      return detail::with_aux_of(rows.graft(detail::value_in(result)), result);
    }
  }
};

template <class Function, std::size_t... Argnums>
using Jacobian = Differentiated<JacobianMethod, Function, Argnums...>;

}  // namespace detail

/// The Jacobian by forward mode, which suits few inputs. Unless the function is holomorphic, the
/// differentiated arguments must be real.
template <std::size_t Argnum = 0, std::size_t... More, class Function>
auto jacfwd(Function function, const GradOptions& options = {}) {
  return detail::Jacobian<Function, Argnum, More...>({"jacfwd", detail::jacfwd, options},
                                                     std::move(function));
}

/// The Jacobian by reverse mode, which suits few outputs. Unless the function is holomorphic, its
/// value must be real.
template <std::size_t Argnum = 0, std::size_t... More, class Function>
auto jacrev(Function function, const GradOptions& options = {}) {
  return detail::Jacobian<Function, Argnum, More...>({"jacrev", detail::jacrev, options},
                                                     std::move(function));
}

/// `jacfwd` of `jacrev`.
template <std::size_t Argnum = 0, std::size_t... More, class Function>
auto hessian(Function function, const GradOptions& options = {}) {
  using Inner = detail::Jacobian<Function, Argnum, More...>;
  return detail::Jacobian<Inner, Argnum, More...>(
      {"hessian", detail::jacfwd, options},
      Inner({"hessian", detail::jacrev, options}, std::move(function)));
}

}  // namespace tenfold
