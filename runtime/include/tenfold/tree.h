#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenfold/tensor.h"

// A tree is what a transformed function takes and returns. It is one of:
// - a Tensor, which is a leaf;
// - a static value: a number, enum (such as DType), string, Scalar, Dim, Shape, Device or
//   std::nullopt;
// - a std::vector, array, tuple, pair, map or optional of trees;
// - a copyable struct of trees, whose members `tree_members` lists.
//
// A trace or a rule may outlive the text that a std::string_view or const char* points to, so the
// transforms keep one copy of each such text until the program ends. A std::string costs no copy
// that lasts.

namespace tenfold {

/// Makes a struct a tree. Specialise it, at global scope, with every member:
///
///     template <>
///     inline constexpr auto tenfold::tree_members<Layer> = std::tuple(&Layer::w, &Layer::b);
template <class T>
inline constexpr auto tree_members = nullptr;

namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

template <class T>
inline constexpr bool has_reference_element = false;
template <template <class...> class Tuple, class... Elements>
inline constexpr bool has_reference_element<Tuple<Elements...>> =
    (std::is_reference_v<Elements> || ...);

template <class T>
concept TupleOrPair = is_instance<T, std::tuple> || is_instance<T, std::pair>;

template <class T>
concept ListedStruct = !std::is_null_pointer_v<decltype(tree_members<T>)>;

template <class T>
concept PlainNumber =
    std::is_arithmetic_v<T> || is_instance<T, std::complex> || std::is_same_v<T, Scalar>;

template <class T>
concept BorrowedText = std::is_same_v<T, std::string_view> || std::is_same_v<T, const char*>;

template <class T>
concept StaticValue =
    PlainNumber<T> || std::is_enum_v<T> || std::is_same_v<T, Dim> || std::is_same_v<T, Device> ||
    is_instance<T, InlineVector> || std::is_same_v<T, std::string> || BorrowedText<T> ||
    std::is_same_v<T, std::nullopt_t>;

/// How errors should read the bytes of what is not a tensor.
enum class StaticKind : char { Length, Presence, Signed, Unsigned, Float, Text, Other };

struct AnyMember {
  template <class T>
  operator T() const;
};

/// True of an aggregate with more members than there are indexes.
template <class T, std::size_t... Index>
constexpr bool has_more_members(std::index_sequence<Index...> /*listed*/) {
  return std::is_aggregate_v<T> && requires { T{(void(Index), AnyMember())..., AnyMember()}; };
}

template <class T>
std::string_view bytes_of(const T& value) {
  // The x87 format fills ten bytes, and the rest is padding.
  const bool is_padded = std::numeric_limits<T>::digits == 64 && std::is_floating_point_v<T>;
  return {reinterpret_cast<const char*>(&value), is_padded ? 10 : sizeof(T)};
}

/// The same text in memory that is never freed. Equal texts share it.
std::string_view lasting_text(std::string_view text);
const char* lasting_text(const char* text);

/// As the `part` of `walk_tree`, points all borrowed text at `lasting_text`.
struct KeepText {
  void operator()(StaticKind /*kind*/, std::string_view /*bytes*/) const {}
};

/// Calls `leaf` with each tensor of `tree`, in order, and `part` with the kind and bytes of all
/// else.
template <class Tree, class Leaf, class Part>
void walk_tree(Tree& tree, const Leaf& leaf, const Part& part) {
  using T = std::remove_cv_t<Tree>;
  const auto walk = [&](auto&&... children) { (detail::walk_tree(children, leaf, part), ...); };
  if constexpr (std::is_same_v<T, Tensor>) {
    leaf(tree);
  } else if constexpr (BorrowedText<T> && std::is_same_v<Part, KeepText>) {
    static_assert(!std::is_const_v<Tree>,
                  "A map key or const member in a tree must own its text: use std::string");
    tree = lasting_text(tree);
  } else if constexpr (std::is_floating_point_v<T>) {
    part(StaticKind::Float, detail::bytes_of(tree));
  } else if constexpr (std::is_integral_v<T>) {
    part(std::is_signed_v<T> ? StaticKind::Signed : StaticKind::Unsigned, detail::bytes_of(tree));
  } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, Dim> || std::is_same_v<T, Device>) {
    part(StaticKind::Other, detail::bytes_of(tree));
  } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
    // Its type says all that there is to say.
  } else if constexpr (is_instance<T, std::complex>) {
    walk(tree.real(), tree.imag());
  } else if constexpr (std::is_same_v<T, Scalar>) {
    walk(tree.dtype(), tree.kind() < DTypeKind::Float ? tree.integer() : 0, tree.inexact());
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    part(StaticKind::Text, tree);
  } else if constexpr (std::is_same_v<T, const char*>) {
    part(StaticKind::Presence, detail::bytes_of(tree != nullptr));
    if (tree != nullptr) part(StaticKind::Text, tree);
  } else if constexpr (std::is_same_v<T, std::vector<bool>>) {
    part(StaticKind::Length, detail::bytes_of(tree.size()));
    for (const bool flag : tree) walk(flag);
  } else if constexpr (is_instance<T, std::vector> || is_instance<T, InlineVector> ||
                       is_instance<T, std::map> || is_std_array<T>) {
    if constexpr (!is_std_array<T>) part(StaticKind::Length, detail::bytes_of(tree.size()));
    for (auto& item : tree) walk(item);
  } else if constexpr (is_instance<T, std::optional>) {
    part(StaticKind::Presence, detail::bytes_of(tree.has_value()));
    if (tree) walk(*tree);
  } else if constexpr (TupleOrPair<T>) {
    static_assert(!has_reference_element<T>,
                  "A tuple in a tree holds values: use std::tuple, not std::tie");
    std::apply(walk, tree);
  } else if constexpr (!ListedStruct<T>) {
    static_assert(!std::is_same_v<T, T>,
                  "This type is not a tree of tensors. For a struct, list its members: template <> "
                  "inline constexpr auto tenfold::tree_members<S> = std::tuple(&S::a, &S::b);");
  } else {
    constexpr std::size_t listed = std::tuple_size_v<decltype(tree_members<T>)>;
    static_assert(!has_more_members<T>(std::make_index_sequence<listed>()),
                  "tenfold::tree_members must list every member, or a change to one goes unseen");
    std::apply([&](auto... members) { walk(tree.*members...); }, tree_members<T>);
  }
}

template <class Tree, class Leaf>
void for_each_leaf(Tree& tree, const Leaf& leaf) {
  detail::walk_tree(tree, leaf, [](StaticKind /*kind*/, std::string_view /*bytes*/) {});
}

template <class Tree>
void append_leaves(const Tree& tree, std::vector<Tensor>& leaves) {
  detail::for_each_leaf(tree, [&](const Tensor& x) { leaves.push_back(x); });
}

/// Leaves `tree` with no tensor that is `defined` and no pointer to the caller's text, so that it
/// may be kept after the call that it belongs to.
template <class Tree>
void move_leaves(Tree& tree, std::vector<Tensor>& leaves) {
  detail::walk_tree(tree, [&](Tensor& x) { leaves.push_back(std::move(x)); }, KeepText());
}

template <class Tree>
std::size_t leaf_count(const Tree& tree) {
  std::size_t count = 0;
  detail::for_each_leaf(tree, [&](const Tensor& /*x*/) { ++count; });
  return count;
}

/// The number of tensors in each element or member of `tree`. Any other tree is its only part.
template <class Tree>
std::vector<std::size_t> part_sizes(const Tree& tree) {
  const auto count = [](const auto&... parts) {
    return std::vector<std::size_t>{detail::leaf_count(parts)...};
  };
  if constexpr (TupleOrPair<Tree>) {
    return std::apply(count, tree);
  } else if constexpr (ListedStruct<Tree>) {
    return std::apply([&](auto... members) { return count(tree.*members...); }, tree_members<Tree>);
  } else if constexpr (is_instance<Tree, std::vector> || is_instance<Tree, std::map> ||
                       is_std_array<Tree>) {
    std::vector<std::size_t> sizes;
    sizes.reserve(tree.size());
    for (const typename Tree::value_type& item : tree) sizes.push_back(detail::leaf_count(item));
    return sizes;
  } else {
    return count(tree);
  }
}

void append_static(StaticKind kind, std::string_view bytes, std::string& structure);

/// Two trees of one type append the same bytes exactly if they differ in nothing but their tensors.
template <class Tree>
void append_structure(const Tree& tree, std::string& structure) {
  detail::walk_tree(
      tree, [](const Tensor& /*x*/) {},
      [&](StaticKind kind, std::string_view bytes) { append_static(kind, bytes, structure); });
}

template <class Tree>
std::string structure_of(const Tree& tree) {
  std::string structure;
  detail::append_structure(tree, structure);
  return structure;
}

/// What an error calls two trees that must match, such as {"jvp", "the tangent", "its primal"}.
struct Comparison {
  std::string_view op;
  std::string_view given;
  std::string_view expected;
};

/// Takes the structures of two trees of one type, and throws ArgumentError if they differ.
void check_same_structure(const Comparison& names, std::string_view given,
                          std::string_view expected);

bool has_static_float(std::string_view structure);

}  // namespace detail

/// The tensors of a tree, in order. Those of a map are in the order of its keys.
template <class Tree>
std::vector<Tensor> tree_leaves(const Tree& tree) {
  std::vector<Tensor> leaves;
  detail::append_leaves(tree, leaves);
  return leaves;
}

/// `tree` with each tensor `x` replaced by `function(x, others...)`, where the others are at the
/// same place in the trees of `rest`. Throws ArgumentError if those differ in anything but their
/// tensors.
template <class Function, class Tree, std::same_as<Tree>... Rest>
Tree tree_map(Function&& function, Tree tree, const Rest&... rest) {
  (detail::check_same_structure({"tree_map", "a later tree", "the first"},
                                detail::structure_of(rest), detail::structure_of(tree)),
   ...);
  [&](const auto&... leaves) {
    std::size_t place = 0;
    detail::for_each_leaf(tree, [&](Tensor& x) {
      x = function(std::as_const(x), leaves[place]...);
      ++place;
    });
  }(tenfold::tree_leaves(rest)...);
  return tree;
}

/// `tree` with its tensors replaced by `leaves`. Throws ArgumentError if their numbers differ.
template <class Tree>
Tree tree_unflatten(Tree tree, std::span<const Tensor> leaves) {
  std::size_t count = 0;
  detail::for_each_leaf(tree, [&](Tensor& x) {
    if (count < leaves.size()) x = leaves[count];
    ++count;
  });
  if (count != leaves.size()) {
    throw ArgumentError("tree_unflatten: the tree has " + std::to_string(count) +
                        " tensor(s), but was given " + std::to_string(leaves.size()));
  }
  return tree;
}

}  // namespace tenfold
