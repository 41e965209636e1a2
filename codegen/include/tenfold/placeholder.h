#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/tensor.h"
#include "tenfold/tree.h"

namespace tenfold {

struct Spec;

/// A tensor with a type and no elements, which only `compile` and `explain` accept. It lets a
/// struct whose members are tensors state shapes with symbols.
Tensor placeholder(const Spec& spec);

namespace detail {

/// `tree` with a placeholder for each Spec in its standard containers.
template <class Tree>
auto with_placeholders(const Tree& tree) {
  if constexpr (std::is_same_v<Tree, Spec>) {
    return tenfold::placeholder(tree);
  } else if constexpr (is_instance<Tree, std::vector>) {
    using Item = typename Tree::value_type;
    std::vector<decltype(detail::with_placeholders(std::declval<const Item&>()))> items;
    items.reserve(tree.size());
    for (const Item& item : tree) items.push_back(detail::with_placeholders(item));
    return items;
  } else if constexpr (is_instance<Tree, std::map>) {
    using Item = decltype(detail::with_placeholders(tree.begin()->second));
    std::map<typename Tree::key_type, Item, typename Tree::key_compare> items(tree.key_comp());
    for (const auto& [key, item] : tree) items.emplace(key, detail::with_placeholders(item));
    return items;
  } else if constexpr (is_instance<Tree, std::optional>) {
    using Item = decltype(detail::with_placeholders(*tree));
    return tree ? std::optional<Item>(detail::with_placeholders(*tree)) : std::optional<Item>();
  } else if constexpr (is_instance<Tree, std::pair>) {
    return std::make_pair(detail::with_placeholders(tree.first),
                          detail::with_placeholders(tree.second));
  } else if constexpr (is_instance<Tree, std::tuple>) {
    return std::apply(
        [](const auto&... items) { return std::make_tuple(detail::with_placeholders(items)...); },
        tree);
  } else if constexpr (is_std_array<Tree>) {
    using Items = std::array<decltype(detail::with_placeholders(tree[0])), std::tuple_size_v<Tree>>;
    return std::apply(
        [](const auto&... items) { return Items{detail::with_placeholders(items)...}; }, tree);
  } else {
    return tree;
  }
}

template <class Tree>
using WithPlaceholders = decltype(detail::with_placeholders(std::declval<const Tree&>()));

}  // namespace detail
}  // namespace tenfold
